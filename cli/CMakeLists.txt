riata_header_library(CLI11::CLI11 FIND CLI11 2.1 GIT https://github.com/CLIUtils/CLI11.git TAG v2.7.2 INCLUDE include)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(riata_command ${sources})
set_target_properties(riata_command PROPERTIES OUTPUT_NAME riata RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(riata_command PRIVATE riata $<TARGET_NAME_IF_EXISTS:riata_io> riata_internal CLI11::CLI11)
# Little here is hot, and this compiles in half the time.
target_compile_options(riata_command PRIVATE -O1)
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS RIATA_VERSION="${PROJECT_VERSION}")
