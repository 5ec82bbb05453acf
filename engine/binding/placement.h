// Which device a launch runs on.
#pragma once

#include <span>

#include "engine/binding/launch.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

/// The device that `Kernel::on` named; else the first tensor's; else where the driver says the first
/// raw pointer or the stream is; else the CPU. Allocates nothing.
Device choose_device(std::span<const ArgumentData> arguments, const Overrides& overrides);

/// Throws ArgumentError unless all arguments, and the stream, belong to `device`.
void check_placement(const frontend::Definition& definition, const Request& request, Device device);

}  // namespace hone::detail
