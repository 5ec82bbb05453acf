// Where a tensor argument's elements lie.
#pragma once

#include <hone/argument.h>

namespace hone::frontend {

using detail::ArgumentData;
using detail::vector_alignment;
using ArgumentKind = ArgumentData::Kind;

inline std::int64_t shape_of(const ArgumentData& tensor, std::size_t axis) {
  return tensor.shape == nullptr ? tensor.size : tensor.shape[axis];
}

inline std::int64_t stride_of(const ArgumentData& tensor, std::size_t axis) {
  if (tensor.shape == nullptr) return 1;
  if (tensor.strides != nullptr) return tensor.strides[axis];
  std::uint64_t stride = 1;
  for (std::size_t i = axis + 1; i < tensor.type.rank; ++i)
    stride *= static_cast<std::uint64_t>(tensor.shape[i]);
  return static_cast<std::int64_t>(stride);
}

/// Elements from a tensor's address to the end of its highest element.
inline std::int64_t capacity_of(const ArgumentData& tensor) {
  return static_cast<std::int64_t>((tensor.footprint.end - tensor.bits) / tensor.type.item_size);
}

/// Whether `test` holds for any aligned 64 bits of a struct, as its pointers are.
bool any_word_of(const ArgumentData& object, const auto& test) {
  std::uint64_t word = 0;
  for (std::size_t offset = 0; offset + sizeof word <= object.type.item_size; offset += sizeof word) {
    std::memcpy(&word, reinterpret_cast<const char*>(object.bits) + offset, sizeof word);
    if (test(word)) return true;
  }
  return false;
}

/// 0 if two pointer arguments are apart; else 1, 2 or 3 as the first's address is equal, lower or higher.
/// A config that is right exactly in place may be wrong on shifted views.
inline std::uint64_t overlap_of(const ArgumentData& first, const ArgumentData& second) {
  if (!first.footprint.overlaps(second.footprint)) return 0;
  return first.bits == second.bits ? 1 : first.bits < second.bits ? 2 : 3;
}

}  // namespace hone::frontend
