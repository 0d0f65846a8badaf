find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# A development build puts the extension beside the sources, so that PYTHONPATH=python finds the whole package.
if(SKBUILD)
  set(package "${CMAKE_CURRENT_BINARY_DIR}/riata")
else()
  set(package "${CMAKE_CURRENT_SOURCE_DIR}/riata")
endif()

file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(riata_python NB_SUPPRESS_WARNINGS ${bindings})
target_link_libraries(riata_python PRIVATE riata)
target_compile_options(riata_python PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
set_property(SOURCE bindings/module.cpp PROPERTY COMPILE_DEFINITIONS RIATA_VERSION="${PROJECT_VERSION}")
set_target_properties(riata_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}")

nanobind_add_stub(riata_stub MODULE _core OUTPUT "${package}/_core.pyi" PYTHON_PATH "${package}"
  PATTERN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/bindings/stub.patterns" INCLUDE_PRIVATE DEPENDS riata_python)
