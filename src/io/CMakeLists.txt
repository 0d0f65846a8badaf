add_library(riata_arrow INTERFACE)
find_package(Arrow CONFIG QUIET GLOBAL)
find_package(Parquet CONFIG QUIET GLOBAL)
if(TARGET Arrow::arrow_shared AND TARGET Parquet::parquet_shared)
  target_link_libraries(riata_arrow INTERFACE Arrow::arrow_shared Parquet::parquet_shared)
else()
  # Few distributions package Arrow C++, but its own Python wheel holds the headers and the versioned libraries.
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.__path__[0], end='')"
                  OUTPUT_VARIABLE wheel ERROR_QUIET)
  file(GLOB libraries "${wheel}/libarrow.so.*00" "${wheel}/libparquet.so.*00" "${wheel}/libarrow.*00.dylib"
       "${wheel}/libparquet.*00.dylib")
  if(NOT libraries)
    message(FATAL_ERROR "The file readers need Arrow C++ with Parquet. Install it, or run "
                        "'${Python_EXECUTABLE} -m pip install pyarrow', or configure with -DRIATA_COMMAND=OFF.")
  endif()
  target_include_directories(riata_arrow SYSTEM INTERFACE "${wheel}/include")
  target_link_libraries(riata_arrow INTERFACE ${libraries})
endif()

find_package(ICU REQUIRED GLOBAL COMPONENTS i18n uc)
find_package(Iconv REQUIRED GLOBAL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(riata_io SHARED ${sources})
add_library(riata::io ALIAS riata_io)
set_target_properties(riata_io PROPERTIES EXPORT_NAME io)
target_link_libraries(riata_io PUBLIC riata PRIVATE riata_internal riata_arrow ICU::i18n ICU::uc Iconv::Iconv)
target_compile_options(riata_io PRIVATE -fno-semantic-interposition)
