riata_compiled_library(benchmark::benchmark FIND benchmark 1.7 GIT https://github.com/google/benchmark.git TAG v1.9.5
                       BUILT_AS benchmark OPTIONS BENCHMARK_ENABLE_TESTING OFF)

add_executable(riata_bench EXCLUDE_FROM_ALL engine.cpp)
target_link_libraries(riata_bench PRIVATE riata riata_internal riata_lapack benchmark::benchmark)
