// Which bytes of a tensor's structs are padding. Configs may leave anything there.
#pragma once

#include "engine/dispatch/candidate.h"

namespace hone::detail {

/// Sets `padding` in those of `tensors` that are written structs. They are the request's, as `tensors_of`
/// gives them. An op's are taken for what the kernels of the target take them for.
void mark_padding(std::vector<trial::TensorSpec>& tensors, const LaunchTarget& target,
                  const Request& request);

}  // namespace hone::detail
