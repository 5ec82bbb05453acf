// Joins the tuner to a launch: its configs, its compiler and copies of its tensors.
#pragma once

#include "engine/dispatch/site.h"
#include "engine/trial/call.h"

namespace hone::dispatch {

struct Tuned {
  stored::Record record;
  /// The user's headers that any candidate read.
  cache::Manifest manifest;
  bool cacheable = true;
};

/// Throws trial::Unavailable if trials cannot run, and what a launch of the default config would.
Tuned tune(Site& site, const Request& request);

/// The median microseconds of `pick`, run on copies. Throws DeviceError if that cannot be done.
double measure(const Pick& pick, const Request& request, const Launch& launch);

}  // namespace hone::dispatch
