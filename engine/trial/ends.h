// A maximum depends on one element of its input, so a config that skips the first or the last few agrees with
// the reference on most data. It does not once the extremes lie at the ends.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/trial/layout.h"

namespace hone::trial {

/// Whether a tensor is an input of numbers that is not sorted, and so may hide its extremes.
bool may_hide_extremes(const Layout& layout, const Placed& tensor, const std::byte* block);

/// New values for the first element of a tensor and for the last.
struct Ends {
  /// In the block.
  std::array<std::size_t, 2> offsets;
  std::array<std::uint64_t, 2> bits;
};

/// Values of other elements nearby.
Ends plain_ends(const Placed& tensor, const std::byte* block);
/// Values below and above all the others. None for integers, which may be indices.
std::optional<Ends> extreme_ends(const Placed& tensor, const std::byte* block);

/// What becomes of a tensor's greatest value. The least goes to the other end.
enum class Greatest : std::uint8_t { last, first, dropped };

/// Changes a `block` that is a copy of the caller's data. All values stay within the range of the
/// caller's. Those that repeat stay among the caller's, and those that are unique stay so.
void move_extremes(const Placed& tensor, Greatest greatest, bool has_few_values, std::byte* block);

}  // namespace hone::trial
