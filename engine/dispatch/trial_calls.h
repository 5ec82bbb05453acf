// A launch described so that a trial can make it on copies.
#pragma once

#include <vector>

#include "engine/dispatch/candidate.h"
#include "engine/trial/call.h"

namespace hone::dispatch {

/// The tensors among the arguments, in order. `instance` tells which of them are const. Throws
/// trial::Unavailable for a raw pointer of unknown size.
std::vector<trial::TensorSpec> tensors_of(const frontend::Definition& definition, const Instance& instance,
                                          const Request& request);

trial::Call call_of(const frontend::Definition& definition, const Instance& instance, const Request& request,
                    const backend::Geometry& geometry);

/// Why no trial can copy these arguments, if none can.
std::optional<std::string> obstacle_to_copying(const frontend::Definition& definition,
                                               const Request& request);

}  // namespace hone::dispatch
