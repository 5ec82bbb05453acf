// The runtime plug-in's use of LLVM.
#pragma once

#include <memory>
#include <string>

#include "backends/cpu/plugins.h"

namespace hone::backend::cpu {

/// As `Runtime::target`.
std::string host_target();

/// As `Runtime::link`.
std::unique_ptr<LinkedObject> link_object(const Artifact& artifact, void (*fail)(const char*));

}  // namespace hone::backend::cpu
