// A kernel gets only a pointer, so a tensor must be row-major without gaps, but for the dimensions whose
// strides the directives show the kernel to know.
#pragma once

#include "engine/binding/limits.h"
#include "frontend/specialize/specialization.h"

namespace hone::detail {

/// Throws ArgumentError for a loose dimension that no directive reads. Returns what is left to check at each
/// launch: that an index such as the `axis` of `x.stride[axis]` names the loose one.
std::vector<Limit> stride_limits(const frontend::Scope& scope, std::span<const ArgumentData> arguments);

/// The body of an op sees its tensors' strides, and a kernel that it gives a bare address does not. Throws
/// ArgumentError if `handed` has one, by itself or in a struct, into a loose tensor among `of_op`.
void check_bare_addresses(const frontend::Definition& op, std::span<const ArgumentData> of_op,
                          const frontend::Definition& kernel, std::span<const ArgumentData> handed);

}  // namespace hone::detail
