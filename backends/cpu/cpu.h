// The CPU back end. It links neither LLVM nor oneTBB: those are in plug-ins, loaded on first use.
#pragma once

#include <memory>

#include "backends/compiler.h"
#include "backends/device.h"

namespace hone::backend::cpu {

/// Stays for the life of the process, and works in the child of a fork. Throws DeviceError, with the
/// remedy, if the plug-in is missing.
Device& open_device();

/// Loads nothing.
CompilerInfo describe_compiler();

/// Loads Clang, so it is for worker processes. Throws DeviceError, with the remedy.
std::unique_ptr<Compiler> open_compiler();

}  // namespace hone::backend::cpu
