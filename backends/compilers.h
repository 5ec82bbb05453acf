// The way in to the compilers, for the worker alone: linking it replaces the program's `fopen`.
#pragma once

#include <hone/device.h>

#include <memory>

#include "backends/compiler.h"

namespace hone::backend {

/// Loads the compiler that `describe_compiler` describes. Throws DeviceError, with the remedy, if
/// there is none.
std::unique_ptr<Compiler> open_compiler(hone::Device::Kind kind);

}  // namespace hone::backend
