# Each dependency is an installed package if there is one, and otherwise a pinned release that is fetched.
include(FetchContent)

# Defines `target` for a header-only library. Only its headers are used, never its own build.
function(riata_header_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GIT;TAG;INCLUDE" "FIND;DEFINE")
  find_package(${arg_FIND} CONFIG QUIET GLOBAL)
  if(TARGET ${target})
    return()
  endif()
  string(MAKE_C_IDENTIFIER "${target}" name)
  string(TOLOWER "${name}" name)
  message(STATUS "${target} is not installed: fetching ${arg_GIT} at ${arg_TAG}")
  FetchContent_Declare(${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} GIT_SHALLOW ON SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(${name})
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE "${${name}_SOURCE_DIR}/${arg_INCLUDE}")
  target_compile_definitions(${target} INTERFACE ${arg_DEFINE})
endfunction()

# Defines `target` for a compiled library. A fetched one is static, is built with OPTIONS and installs nothing.
function(riata_compiled_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "GIT;TAG;BUILT_AS" "FIND;OPTIONS")
  find_package(${arg_FIND} CONFIG QUIET GLOBAL)
  if(TARGET ${target})
    return()
  endif()
  list(GET arg_FIND 0 name)
  string(TOLOWER "${name}" name)
  message(STATUS "${target} is not installed: fetching ${arg_GIT} at ${arg_TAG}")
  FetchContent_Declare(${name} GIT_REPOSITORY ${arg_GIT} GIT_TAG ${arg_TAG} GIT_SHALLOW ON SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(${name})
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  while(arg_OPTIONS)
    list(POP_FRONT arg_OPTIONS option value)
    set(${option} ${value} CACHE BOOL "")
  endwhile()
  add_subdirectory("${${name}_SOURCE_DIR}" "${${name}_BINARY_DIR}" EXCLUDE_FROM_ALL)
  if(NOT TARGET ${target})
    add_library(${target} ALIAS ${arg_BUILT_AS})
  endif()
endfunction()

find_package(OpenMP REQUIRED)
find_package(Python 3.11 COMPONENTS Interpreter)

riata_header_library(Eigen3::Eigen FIND Eigen3 GIT https://gitlab.com/libeigen/eigen.git TAG 5.0.1 INCLUDE .)
riata_header_library(nlohmann_json::nlohmann_json FIND nlohmann_json 3.11 GIT https://github.com/nlohmann/json.git
                     TAG v3.12.0 INCLUDE include)
riata_header_library(Boost::headers FIND Boost 1.74 GIT https://github.com/boostorg/math.git TAG boost-1.91.0
                     INCLUDE include DEFINE BOOST_MATH_STANDALONE=1)
riata_header_library(FastFloat::fast_float FIND FastFloat GIT https://github.com/fastfloat/fast_float.git TAG v8.1.0
                     INCLUDE include)
riata_header_library(cereal::cereal FIND cereal 1.3.2 GIT https://github.com/USCiLab/cereal.git TAG v1.3.2
                     INCLUDE include)
# Header-only, fmt would add 4 s to the compiling of each file that can fail with a message.
riata_compiled_library(fmt::fmt FIND fmt 9 GIT https://github.com/fmtlib/fmt.git TAG 12.2.0)
riata_compiled_library(hwy::hwy FIND hwy 1.0.3 GIT https://github.com/google/highway.git TAG 1.4.0 BUILT_AS hwy
                       OPTIONS HWY_ENABLE_CONTRIB OFF HWY_ENABLE_EXAMPLES OFF HWY_ENABLE_TESTS OFF BUILD_TESTING OFF)

# BLAS and LAPACK. The scipy-openblas32 wheel comes first, because some distributions' OpenBLAS gives wrong results on
# processors newer than itself. Its symbols have a prefix, so they cannot clash with another BLAS in the process.
add_library(riata_lapack INTERFACE)
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import scipy_openblas32 as b; print(b.get_lib_dir(), end='')"
                OUTPUT_VARIABLE openblas_folder ERROR_QUIET)
find_library(RIATA_OPENBLAS scipy_openblas HINTS "${openblas_folder}")
if(RIATA_OPENBLAS)
  target_link_libraries(riata_lapack INTERFACE "${RIATA_OPENBLAS}")
  target_compile_definitions(riata_lapack INTERFACE RIATA_SCIPY_OPENBLAS)
else()
  find_package(LAPACK REQUIRED)
  target_link_libraries(riata_lapack INTERFACE LAPACK::LAPACK)
endif()
