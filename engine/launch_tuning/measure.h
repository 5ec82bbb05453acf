// Times one launch, for `Kernel::measure` and `Kernel::profile`.
#pragma once

#include <hone/plan.h>

#include "engine/dispatch/candidate.h"

namespace hone::detail {

/// The median microseconds of `target`, run on copies. Throws DeviceError if that cannot be done, and
/// Overrun.
double measure(const LaunchTarget& target, const Request& request, const Launch& launch);

/// The same, and then the time of a copy, taken in the same way.
Profile profile(const LaunchTarget& target, const Request& request, const Launch& launch);

}  // namespace hone::detail
