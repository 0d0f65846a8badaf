cmake_minimum_required(VERSION 3.24)
project(riata VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(RIATA_TESTS "Build the C++ tests" ON)

find_package(OpenMP REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Python COMPONENTS Interpreter)
find_library(RIATA_OPENBLAS scipy_openblas HINTS "${Python_SITEARCH}/scipy_openblas32/lib" REQUIRED)

# What the engine's own sources, and tests of its inner parts, compile against.
add_library(riata_internal INTERFACE)
target_include_directories(riata_internal INTERFACE src)
target_link_libraries(riata_internal INTERFACE Eigen3::Eigen fmt::fmt-header-only nlohmann_json::nlohmann_json)
target_compile_definitions(riata_internal INTERFACE EIGEN_DONT_PARALLELIZE)
target_compile_options(riata_internal INTERFACE -Wall -Wextra -Wno-missing-field-initializers)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/src/io/")
add_library(riata SHARED ${engine_sources})
target_include_directories(riata PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(riata PRIVATE riata_internal OpenMP::OpenMP_CXX hwy::hwy ${RIATA_OPENBLAS})
target_compile_definitions(riata PRIVATE RIATA_SCIPY_OPENBLAS)
target_compile_options(riata PRIVATE -fno-semantic-interposition -fno-math-errno)

foreach(part src/io cli python bench)
  if(EXISTS "${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt")
    add_subdirectory(${part})
  endif()
endforeach()

if(RIATA_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
