// One device's share of `hone tune`.
#pragma once

#include "engine/cli/tune/progress.h"
#include "engine/cli/tune/results.h"

namespace hone::cli {

struct TuneTask {
  std::span<const LaunchSpec> launches;
  Settings settings;
  /// Whether each launch is timed as `hone run` would, even if it needs no other work.
  bool is_measured = false;
  TuneResults& results;
  TuneProgress& progress;
};

/// Returns when every launch has a result for that model of device, whoever has done its work. A launch that
/// fails stops no other. Throws UsageError for one of the command line that does not suit its kernel.
void tune_on(Device device, const TuneTask& task);

}  // namespace hone::cli
