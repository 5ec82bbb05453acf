#pragma once

#include <memory>

#include "backends/device.h"

namespace hone::backend::cuda {

/// Makes no context. Throws DeviceError, with the remedy.
std::unique_ptr<Device> make_device(int ordinal);

}  // namespace hone::backend::cuda
