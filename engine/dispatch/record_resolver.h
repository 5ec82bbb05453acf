// From a launch to its tuning record: in memory, else on disk, else as the mode says.
#pragma once

#include "engine/dispatch/overload.h"

namespace hone::dispatch {

/// What serves `request`. It also becomes the bucket's choice, unless a later launch should ask again.
/// Throws NotCachedError if there is no record and the mode allows no tuning, and ConfigError if the
/// caller's checks refuse every config.
RankedConfigs& choose(Overload& overload, TuningEntry& entry, const Request& request);

}  // namespace hone::dispatch
