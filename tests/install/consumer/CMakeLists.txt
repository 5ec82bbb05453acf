# A user's project. It sets no C++ standard: hone::hone must bring its own.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(HONE_URL)
  include(FetchContent)
  # The second line only lets packages.sh reuse what it has compiled.
  FetchContent_Declare(hone GIT_REPOSITORY ${HONE_URL} GIT_TAG main
                       BINARY_DIR ${CMAKE_BINARY_DIR}/_deps/hone-src/build PATCH_COMMAND mkdir -p build)
  FetchContent_MakeAvailable(hone)
else()
  find_package(hone 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE hone::hone)
hone_embed_kernels(consumer NAME kernels FILES kernels/scale.cu INCLUDES include)
