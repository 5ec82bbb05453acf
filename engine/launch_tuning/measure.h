// Times one launch, for `Kernel::measure`.
#pragma once

#include "engine/dispatch/candidate.h"

namespace hone::detail {

/// The median microseconds of `target`, run on copies. Throws DeviceError if that cannot be done, and
/// Overrun.
double measure(const LaunchTarget& target, const Request& request, const Launch& launch);

}  // namespace hone::detail
