// One tuning of one launch, from its space to a record.
#pragma once

#include <set>

#include "engine/launch_tuning/launch_bench.h"
#include "engine/records/record_store.h"

namespace hone::detail {

struct TuningInput {
  /// The record to extend, if any.
  RecordPointer earlier;
  cache::Manifest earlier_manifest;
  /// The nearest first.
  std::vector<RecordPointer> related;
  std::uint64_t seed = 0;
  std::function<void(const std::string& detail)> on_default_rejected;
};

struct Tuned {
  /// With every trial, and all that was said of it.
  stored::Record record;
  cache::Manifest manifest;
  /// The configs whose failures were not their own, and must not be stored.
  std::set<std::string> postponed;
};

/// Throws trial::Unavailable if trials cannot run or were stopped, Overrun, and what a launch of the default
/// config would.
Tuned tune(const TrialContext& context, const TuningInput& input);

}  // namespace hone::detail
