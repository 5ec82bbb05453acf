// One tuning of one launch, from its space to a record.
#pragma once

#include <set>
#include <stop_token>

#include "engine/dispatch/related_records.h"
#include "engine/dispatch/trial_calls.h"

namespace hone::dispatch {

struct TuningInput {
  SnapshotSource snapshot;
  /// The record to extend, if any.
  RecordPointer earlier;
  cache::Manifest earlier_manifest;
  /// The nearest first.
  std::vector<RecordPointer> related;
  std::uint64_t seed = 0;
  /// Only a background tuning can be stopped.
  std::stop_token stop;
  std::function<void(const std::string& detail)> on_default_rejected;
};

struct Tuned {
  /// With every trial, and all that was said of it.
  stored::Record record;
  cache::Manifest manifest;
  /// The configs whose failures were not their own.
  std::set<std::string> postponed;
};

/// What may be stored of a record: no failure that is `postponed`, and no value of the caller's tensors.
stored::Record for_storing(stored::Record record, const std::set<std::string>& postponed = {});

/// Throws trial::Unavailable if trials cannot run or were stopped, Overrun, and what a launch of the default
/// config would.
Tuned tune(Overload& overload, const Request& request, const TuningInput& input);

/// The median microseconds of `target`, run on copies. Throws DeviceError if that cannot be done, and
/// Overrun.
double measure(const LaunchTarget& target, const Request& request, const Launch& launch);

}  // namespace hone::dispatch
