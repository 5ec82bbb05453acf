// Kernels whose `__constant__` or `__device__` variables are filled at each launch.
//
// Loaded code has one instance of each variable in a context, so its launches there take turns: each waits
// for an event that the one before recorded. A graph runs when hone is not there to order it, so each stream
// of a capture gets a copy of the code, which is used again once the graph is gone.
#pragma once

#include <memory>

#include "backends/cuda/context.h"
#include "backends/device.h"

namespace hone::backend::cuda {

std::unique_ptr<Function> load_with_variables(const Gpu& gpu, const DeviceInfo& info,
                                              const Artifact& artifact);

}  // namespace hone::backend::cuda
