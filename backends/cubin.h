// What a cubin says of the registers and the stack of its kernels.
#pragma once

#include <hone/resources.h>

#include <string_view>

namespace hone::backend {

/// Sets the registers, the local memory and the spills. All stay empty for code that is no cubin, or that
/// lacks the kernel.
void read_cubin_resources(std::string_view code, std::string_view symbol, Resources& resources);

}  // namespace hone::backend
