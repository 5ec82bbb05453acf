// What each of a definition's parameters takes, now that the kernel is compiled.
#pragma once

#include <vector>

#include "engine/binding/launch.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

/// The compiler's types, but that a tensor map takes a tensor; then those of `param`s, which take anything,
/// and of globals. Throws SourceError if the compiled kernel is not what its directives take it for.
std::vector<backend::ParameterType> true_types(const frontend::Definition& definition,
                                               const backend::Artifact& artifact,
                                               std::span<const ArgumentData> arguments);

}  // namespace hone::detail
