// The host's side of `hone::Tiled`, which <hone/tile/tiled.cuh> declares.
#pragma once

#include <array>
#include <cstdint>

#include "backends/compiler.h"
#include "backends/tensor_map.h"

namespace hone::backend {

struct Tiled {
  /// Set only if the config moves the tensor by TMA.
  TensorMap descriptor;
  void* data;
  std::array<std::int64_t, TensorMapLayout::max_rank> shape;
  std::array<std::int64_t, TensorMapLayout::max_rank> strides;
};
static_assert(sizeof(Tiled) == 256);

/// The compiler reports its elements' dtype, with the size of the whole.
inline bool is_tiled(const ParameterType& type) {
  return !type.is_pointer && type.dtype != DType::opaque && type.size == sizeof(Tiled);
}

}  // namespace hone::backend
