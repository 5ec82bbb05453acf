#pragma once

#include "backends/cuda/driver.h"
#include "backends/tensor_map.h"

namespace hone::backend::cuda {

/// A context must be current.
void encode(const Driver& api, TensorMap& map, void* address, const TensorMapLayout& layout);

}  // namespace hone::backend::cuda
