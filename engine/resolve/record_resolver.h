// From a launch to its tuning record: in memory, else on disk, else as the mode says.
#pragma once

#include "engine/launch_tuning/launch_bench.h"

namespace hone::detail {

/// What serves `request`. It also becomes the entry's configs, unless a later launch should ask again.
/// Throws NotCachedError if there is no record and the mode allows no tuning, and ConfigError if the
/// caller's checks refuse every config.
RankedConfigs& resolve_record(OverloadTable& overload, TuningEntry& entry, const Request& request,
                              ReferenceBuilder build_reference);

/// The key of the record that the launch has, or would have.
RecordKey record_key_of(OverloadTable& overload, const Request& request);

}  // namespace hone::detail
