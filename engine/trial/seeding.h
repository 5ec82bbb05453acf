// Changes a snapshot's bytes so that a wrong kernel cannot agree with the reference by luck.
// The same tensors always get the same bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "engine/trial/layout.h"

namespace hone::trial {

/// Fills each tensor that `is_poisoned` with NaN, or with an unlikely integer.
void poison_outputs(const Layout& layout, std::byte* block);

/// How far seeded values stray from the caller's. A kernel's domain may not hold the bold ones.
enum class Seeding : std::uint8_t {
  /// A constant float gives way to values of both signs, and a constant integer to smaller ones.
  bold,
  /// Floats keep their sign, and half their size at least. Integers stay.
  cautious,
  /// All floats give way to values between -1 and 1, whatever they were. Integers stay.
  unit,
  /// The same, with positive values.
  unit_positive,
  /// The least value moves to the first element, and the greatest to the last.
  greatest_last,
  /// The other way round.
  greatest_first,
  /// For the inputs beside such a one: floats draw together, so that its extremes decide.
  no_extremes,
};

inline bool moves_extremes(Seeding seeding) { return seeding >= Seeding::greatest_last; }
inline bool is_unit(Seeding seeding) { return seeding == Seeding::unit || seeding == Seeding::unit_positive; }

/// The tensors whose values could hide a fault: those that are constant, repeat a few floats, or have
/// only floats of some sort.
/// With `holds_results`, also all floats that may be written. At unit scale, all floats.
std::vector<Placed> tensors_to_seed(const Layout& layout, const std::byte* block, Seeding seeding,
                                    bool holds_results);

/// Whether it has structs whose floats are to be seeded: several that seem all to be the same, or at unit
/// scale any.
bool has_structs_to_seed(const Layout& layout, const Placed& tensor, const std::byte* block, Seeding seeding);
/// The number that lies `offset` bytes into each struct of a tensor, as a tensor to seed.
Placed field_of(Placed tensor, std::size_t offset, DType dtype);

/// Gives a tensor random values in `block`, after what it has in `original`. Floats that repeat are drawn
/// from their own values, so that a mask stays a mask. At unit scale, sorted ones stay sorted.
void seed(const Placed& tensor, Seeding seeding, const std::byte* original, std::byte* block);

}  // namespace hone::trial
