// Holds the fields that a caller's structs have against the kernel's.
#pragma once

#include <span>

#include "engine/binding/launch.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

/// Throws ArgumentError if a described argument has other offsets or types than the parameter or the variable
/// that takes it. Its size has been checked. `layouts` are the artifact's.
void check_structs(const frontend::Definition& definition, const backend::Artifact& artifact,
                   std::span<const StructLayout> layouts, std::span<const ArgumentData> arguments);

}  // namespace hone::detail
