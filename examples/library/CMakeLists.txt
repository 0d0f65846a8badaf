cmake_minimum_required(VERSION 4.4)
project(riata_example LANGUAGES CXX)

find_package(riata 0.1 REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE riata::riata)
