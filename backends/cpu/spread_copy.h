#pragma once

#include <cstddef>

#include "backends/cpu/plugins.h"

namespace hone::backend::cpu {

/// As memcpy, but each core writes the part that its blocks of a launch are likely to touch, and so has that
/// in its cache. Trials follow a copy, and would otherwise rank configs by how they fetch from one core.
void spread_copy(const Runtime& runtime, unsigned processors, void* to, const void* from, std::size_t bytes);

}  // namespace hone::backend::cpu
