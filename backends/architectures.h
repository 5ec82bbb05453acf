// What is known of NVIDIA's architectures without a GPU or a driver.
#pragma once

#include <string>
#include <vector>

#include "backends/device.h"

namespace hone::backend {

/// What all GPUs of a compute capability have in common. The model and the processors are left open.
DeviceInfo describe_architecture(int cc);

/// The compute capabilities that an NVRTC compiles for, in order. Loads it. Throws DeviceError.
std::vector<int> architectures_of(const std::string& nvrtc_library);

}  // namespace hone::backend
