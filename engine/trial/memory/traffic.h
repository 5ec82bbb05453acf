// The bytes that a launch must move if it touches each element of its tensors once.
#pragma once

#include <hone/resources.h>

#include <optional>
#include <span>

#include "engine/trial/call.h"

namespace hone::trial {

/// None if a tensor's size is not known. Throws Unavailable if one's span overflows.
std::optional<Traffic> traffic_of(std::span<const TensorSpec> tensors);

}  // namespace hone::trial
