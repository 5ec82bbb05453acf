// Changes a snapshot's bytes so that a wrong kernel cannot agree with the reference by luck.
// The same tensors always get the same bytes.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/trial/layout.h"

namespace hone::trial {

/// For each tensor, whether it is an `output` that shares no byte with another argument.
std::vector<bool> tensors_to_poison(const Layout& layout);

/// Fills the guard bands and poisons the tensors marked in `poisoned`. With `seed_zeros`, gives random
/// values to each other floating-point tensor that is all zeros and shares no byte with a tensor of
/// another dtype.
void seed(const Layout& layout, const std::vector<bool>& poisoned, bool seed_zeros, std::byte* block);

}  // namespace hone::trial
