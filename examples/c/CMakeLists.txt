# A project of its own, or a part of hone's.
cmake_minimum_required(VERSION 3.22)
project(example-c C)

if(NOT TARGET hone::c)
  find_package(hone REQUIRED)
endif()

add_executable(example-c main.c)
set_target_properties(example-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(example-c PRIVATE hone::c)
