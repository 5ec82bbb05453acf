# A user's project. It sets no C++ standard: hone::hone must bring its own.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

find_package(hone 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE hone::hone)
