// How many blocks a GPU's processor holds, and why no more.
#pragma once

#include "backends/cuda/context.h"
#include "backends/device.h"

namespace hone::backend::cuda {

/// `resources` has the kernel's registers and shared memory.
Occupancy occupancy_of(const Gpu& gpu, const DeviceInfo& info, const Function& function, Geometry geometry,
                       const Resources& resources);

}  // namespace hone::backend::cuda
