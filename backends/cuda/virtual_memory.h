// A GPU's memory at addresses of hone's own choosing.
#pragma once

#include <optional>

#include "backends/cuda/context.h"
#include "backends/device.h"

namespace hone::backend::cuda {

/// As `Device::allocate_fenced`. None if the GPU or the process cannot reserve the addresses.
std::optional<FencedBlock> map_fenced(const Gpu& gpu, std::size_t bytes);

}  // namespace hone::backend::cuda
