#pragma once

#include <memory>

#include "backends/cpu/plugins.h"
#include "backends/device.h"

namespace hone::backend::cpu {

/// Links a kernel, whose launches then share out their blocks among `processors` threads.
std::unique_ptr<Function> load_function(const Runtime& runtime, const Artifact& artifact,
                                        unsigned processors);

}  // namespace hone::backend::cpu
