// Guesses at the launches that an application will make besides those that it has recorded.
#pragma once

#include <optional>
#include <vector>

#include "engine/binding/held_arguments.h"

namespace hone::detail {

/// One of a launch's sizes. Nothing tells which arguments must agree, so those that are equal are taken to.
struct Size {
  std::int64_t value = 0;
  /// If set, it is only the dimensions at that place from the end, or only the integer at that position.
  std::optional<std::size_t> axis;
  std::optional<std::size_t> position;

  auto operator<=>(const Size&) const = default;
};

std::vector<Size> sizes_of(std::span<const ArgumentData> arguments);

/// What to try a size at, in order: 16 values in each doubling up to 2^33, and the one below each.
const std::vector<std::int64_t>& trial_values();

/// The arguments with `value` for `size`. Tensors are aligned and apart, and an integer that was a tensor's
/// size or stride still is. None if a tensor would be larger than any GPU.
std::optional<HeldArguments> resized(std::span<const ArgumentData> arguments, const Size& size,
                                     std::int64_t value);

}  // namespace hone::detail
