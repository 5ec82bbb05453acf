// A maximum depends on one element of its input, so a config that skips the first or the last few agrees with
// the reference on most data. It does not once the extremes lie at the ends.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/trial/seeding.h"

namespace hone::trial {

/// The inputs whose ends are worth changing: those of floats, or else those of integers. Beside floats,
/// integers are more likely indices than data.
std::vector<Placed> tensors_with_ends(const Layout& layout);

class Ends {
 public:
  struct Element {
    /// In the block.
    std::size_t offset;
    std::uint64_t bits;
  };

  /// Reads all the tensor's elements in `block`.
  Ends(const Placed& tensor, const std::byte* block);

  /// The first element and the last, for a seeding that `changes_only_ends`.
  std::array<Element, 2> changed(Seeding seeding) const;

 private:
  std::array<Element, 2> neighbours_{};
  /// Beyond all the elements, as far as the dtype allows, but of a sign that some have.
  std::uint64_t least_ = 0;
  std::uint64_t greatest_ = 0;
};

}  // namespace hone::trial
