// Adds each distinct launch to the launch file of `Settings::record`.
#pragma once

#include <hone/settings.h>

#include "engine/dispatch/recorder.h"

namespace hone::detail {

/// Throws ConfigError if that file cannot be used. Later failures to record are only warned of.
std::shared_ptr<Recorder> make_recorder(const Settings& settings);

}  // namespace hone::detail
