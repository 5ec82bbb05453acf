// All the checks of a tuning, for one config and without its timing.
#pragma once

#include "engine/launch_tuning/launch_bench.h"

namespace hone::detail {

/// Throws trial::Unavailable, also for want of a binary or for a failure that is not the config's own; and
/// Overrun.
tune::Result check_config(const TrialContext& context, const tune::Point& point);

}  // namespace hone::detail
