// The checks that every tensor passes, whether it comes as a Tensor or from DLPack.
#pragma once

#include <hone/footprint.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace hone::detail {

/// Returns the number of elements. `strides` is empty for row-major. Throws ArgumentError for all
/// that Tensor's constructors refuse, and otherwise allocates nothing.
std::int64_t check_layout(const void* data, std::size_t item_size, std::span<const std::int64_t> shape,
                          std::span<const std::int64_t> strides);

/// Of a layout that `check_layout` has passed, and found `size` elements in.
Footprint footprint_of(std::uint64_t address, std::size_t item_size, std::int64_t size,
                       std::span<const std::int64_t> shape, std::span<const std::int64_t> strides);

}  // namespace hone::detail
