cmake_minimum_required(VERSION 3.22)
project(hone VERSION 0.2.0 LANGUAGES C CXX DESCRIPTION "Runtime specialization and tuning of CUDA C++ kernels")

option(HONE_CPU "Build the CPU back end if LLVM 19 is found" ON)
option(HONE_CUDA "Build the CUDA back end if the toolkit's headers are found" ON)
option(HONE_REMOTE_CACHE "Build the client of the remote cache, for which pip downloads libvalkey" ON)
option(HONE_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(HONE_PYTHON "Build the Python package, which needs nanobind" OFF)
option(HONE_WERROR "Treat compiler warnings as errors" OFF)
set(HONE_SANITIZE "" CACHE STRING "With Clang: address or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/parts.cmake)

find_package(Threads REQUIRED)
find_package(fmt 8)
find_package(nlohmann_json 3.10)
find_package(CLI11 2.1)
find_path(HONE_XXHASH_INCLUDE_DIR xxhash.h)
find_path(HONE_UTFCPP_INCLUDE_DIR utf8cpp/utf8.h)
find_path(HONE_SODIUM_INCLUDE_DIR sodium.h)
find_library(HONE_SODIUM_LIBRARY sodium)
if(NOT (fmt_FOUND AND nlohmann_json_FOUND AND CLI11_FOUND AND HONE_XXHASH_INCLUDE_DIR
        AND HONE_SODIUM_INCLUDE_DIR AND HONE_UTFCPP_INCLUDE_DIR))
  message(FATAL_ERROR "A library that hone needs is missing. On Debian or Ubuntu:\n"
                      " apt-get install libfmt-dev nlohmann-json3-dev libcli11-dev libxxhash-dev libsodium-dev libutfcpp-dev"
                      " libssl-dev python3-pip\n"
                      "and for the CPU back end:\n"
                      " apt-get install llvm-19-dev libclang-19-dev libclang-cpp19-dev libtbb-dev")
endif()

# Each part sees only the headers of the parts that it links.
add_subdirectory(frontend)
add_subdirectory(cache)
add_subdirectory(backends)
add_subdirectory(engine)

include(cmake/embed.cmake)
include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  include(cmake/package.cmake)
endif()

if(HONE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

include(cmake/unity.cmake)
if(HONE_SANITIZE)
  hone_unity(${PROJECT_SOURCE_DIR})
else()
  foreach(folder frontend cache engine)
    hone_unity(${PROJECT_SOURCE_DIR}/${folder})
  endforeach()
  if(HONE_TESTS)
    hone_unity(${PROJECT_SOURCE_DIR}/tests)
  endif()
endif()
