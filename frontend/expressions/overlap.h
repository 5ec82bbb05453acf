// Whether tensors have bytes in common. Slices of one array may interleave and have none.
#pragma once

#include "frontend/expressions/layout.h"

namespace hone::frontend {

// Both take pointer arguments, and allocate nothing. A raw pointer counts as its first byte. They are exact
// for the slices and transposes of an array, and say yes where strides are too tangled to tell quickly.
bool may_share_memory(const ArgumentData& first, const ArgumentData& second);
bool may_overlap_itself(const ArgumentData& tensor);

}  // namespace hone::frontend
