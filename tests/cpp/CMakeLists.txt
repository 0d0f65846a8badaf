riata_compiled_library(GTest::gmock_main FIND GTest 1.11 GIT https://github.com/google/googletest.git TAG v1.18.0
                       BUILT_AS gmock_main)

add_custom_target(cpp_tests)

# A program per folder, so that work on one part compiles only its tests.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE .)
  target_compile_options(${folder}_tests PRIVATE -O1)
  target_link_libraries(${folder}_tests PRIVATE riata riata_internal hwy::hwy GTest::gmock_main $<TARGET_NAME_IF_EXISTS:riata_io>)
  add_dependencies(cpp_tests ${folder}_tests)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endforeach()
