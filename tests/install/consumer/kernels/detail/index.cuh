#pragma once

// clang-format off
#include /* from "INCLUDES"; */ \
  <bias.h>
// clang-format on

#include "../detail/index.cuh"

// Bytes that a C++ literal or a CMake list might mistake: "\0 ; é ]] @NAME@ ${x}
template <int BLOCK, class Index>
__device__ Index thread_index() {
  return Index(blockIdx.x) * BLOCK + threadIdx.x;
}
