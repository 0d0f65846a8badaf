# Configure a build folder of its own with -DCMAKE_CXX_COMPILER=clang++ -DRIATA_FUZZ=ON. See docs/files.md.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "RIATA_FUZZ needs Clang, for libFuzzer")
endif()

set(checks -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
target_compile_options(riata_io PRIVATE ${checks})
# Of the engine, only what a model file passes through. The solvers would take minutes to compile this way.
file(GLOB model_sources ../src/model/*.cpp ../src/table/encoding.cpp ../src/base/names.cpp)
set_source_files_properties(${model_sources} TARGET_DIRECTORY riata PROPERTIES COMPILE_OPTIONS "${checks}")

add_custom_target(fuzzers)
foreach(parser csv svmlight model)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_compile_options(fuzz_${parser} PRIVATE ${checks})
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer,address,undefined)
  target_link_libraries(fuzz_${parser} PRIVATE riata_io)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()
