// What a cubin says of the registers, the stack and the limits of its kernels.
#pragma once

#include <hone/resources.h>

#include <string_view>

#include "backends/device.h"

namespace hone::backend {

/// Sets the registers, the local memory and the spills. All stay empty for code that is no cubin, or that
/// lacks the kernel.
void read_cubin_resources(std::string_view code, std::string_view symbol, Resources& resources);

/// Sets the limits of `function` as loading the kernel on such a device would.
void read_cubin_limits(const Artifact& artifact, const DeviceInfo& device, Function& function);

}  // namespace hone::backend
