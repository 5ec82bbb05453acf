cmake_minimum_required(VERSION 3.22)
project(hone VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Runtime specialization and tuning of CUDA C++ kernels")

option(HONE_CPU "Build the CPU back end if LLVM 19 is found" ON)
option(HONE_CUDA "Build the CUDA back end if the toolkit's headers are found" ON)
option(HONE_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HONE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/parts.cmake)

find_package(Threads REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

# Each part sees only the headers of the parts that it links.
add_subdirectory(frontend)
add_subdirectory(cache)
add_subdirectory(backends)
add_subdirectory(engine)

include(cmake/install.cmake)

if(HONE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
