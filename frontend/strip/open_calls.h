// The calls that one more overload could take over without a word from the compiler.
#pragma once

#include "frontend/strip/selection.h"

namespace hone::frontend {

/// The name in a kept call to one of the source's device functions, for which a better match is plausible:
/// a template takes the argument whatever its type, or a variable visibly changes its type on the way.
std::optional<std::size_t> find_open_call(const Outline& outline, const Selection& selection);

}  // namespace hone::frontend
