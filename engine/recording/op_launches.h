// The launches of kernels that an op's body describes. A bundle needs them, and has no body to ask.
#pragma once

#include <functional>

#include "engine/op/launch_list.h"

namespace hone::detail {

/// Returns whether the launch is a new one. `config` is the op's.
using OpLaunchVisitor = std::function<bool(const Config& config, LaunchList::Step& launch)>;

/// Visits the launches of the op's default config, and if one of those is new, of its other configs too. It
/// compiles nothing, and passes over each config whose body or launches throw an Error.
void visit_launches_of_op(OverloadTable& op, const Request& request, const OpLaunchVisitor& visit);

}  // namespace hone::detail
