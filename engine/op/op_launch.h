// The path of every launch of an op. Its body runs twice: to see that all it describes can run, and then to
// issue that. So nothing need be written down, however many launches there are.
#pragma once

#include <span>

#include "engine/dispatch/dispatcher.h"

namespace hone::detail {

/// A `Workload::Launcher`.
void launch_op(Dispatcher& op, std::span<ArgumentData> arguments, unsigned kinds, const Overrides& overrides);

}  // namespace hone::detail
