// Where a tensor argument's elements lie.
#pragma once

#include <hone/argument.h>

namespace hone::frontend {

using ArgumentData = detail::ArgumentData;
using ArgumentKind = ArgumentData::Kind;

/// Integers are widened to 64 bits once a tensor spans this many elements. It is half of what
/// int32 holds, so that an offset plus a tile, or the sum of two offsets, still cannot wrap.
inline constexpr std::int64_t wide_span = std::int64_t{1} << 30;

/// The alignment that pointers are specialized on: that of the widest load.
inline constexpr std::uint64_t vector_alignment = 16;

inline std::int64_t shape_of(const ArgumentData& tensor, std::size_t axis) {
  return tensor.shape == nullptr ? tensor.size : tensor.shape[axis];
}

inline std::int64_t stride_of(const ArgumentData& tensor, std::size_t axis) {
  if (tensor.shape == nullptr) return 1;
  if (tensor.strides != nullptr) return tensor.strides[axis];
  std::uint64_t stride = 1;
  for (std::size_t i = axis + 1; i < tensor.type.rank; ++i) stride *= static_cast<std::uint64_t>(tensor.shape[i]);
  return static_cast<std::int64_t>(stride);
}

/// Offsets in elements from a tensor's address: of its lowest element, and past its highest.
struct Reach {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

inline Reach reach_of(const ArgumentData& tensor) {
  if (tensor.shape == nullptr || tensor.strides == nullptr || tensor.size == 0) return {0, tensor.size};
  Reach reach{0, 1};
  for (std::size_t axis = 0; axis < tensor.type.rank; ++axis) {
    const std::int64_t last = (tensor.shape[axis] - 1) * tensor.strides[axis];
    (last < 0 ? reach.begin : reach.end) += last;
  }
  return reach;
}

}  // namespace hone::frontend
