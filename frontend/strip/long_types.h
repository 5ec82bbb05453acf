// Under nvcc on Linux, `int64_t` is `long` and `uint64_t` is `size_t`. NVIDIA's headers for NVRTC declare
// them as `long long`, so hone must too.
#pragma once

#include "frontend/strip/selection.h"

namespace hone::frontend {

/// Throws SourceError if what is kept singles out one of two such types, by a specialization, an overload or
/// a comparison, and may be given the other: that code would be passed over. `directive_names` are the
/// directives' words.
void refuse_lone_longs(const Outline& outline, const Selection& selection, const Names& directive_names);

/// Whether the source has an `int_fast32_t` or the like of its own, as one for NVRTC may.
bool declares_fast_integers(const Outline& outline);

}  // namespace hone::frontend
