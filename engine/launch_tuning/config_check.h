// All the checks of a tuning, for one config and without its timing.
#pragma once

#include "engine/launch_tuning/launch_bench.h"

namespace hone::detail {

/// With `needs_change`, it throws NothingToCheck in place of a pass on which the reference changed nothing.
/// Throws trial::Unavailable, also for want of a binary or for a failure that is not the config's own; and
/// Overrun.
tune::Result check_config(const TrialContext& context, const tune::Point& point, bool needs_change = true);

}  // namespace hone::detail
