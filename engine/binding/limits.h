// What `noalias`, `scratch`, `tensor_map`, `texture` and `surface` ask of a config, a launch and the device.
#pragma once

#include <string>
#include <vector>

#include "engine/binding/launch.h"
#include "frontend/directives/definition.h"

namespace hone::detail {

struct Limit {
  /// 1 if it is kept, else 0. Its origin is the directive.
  frontend::Expression test;
  /// Completes "the directive needs".
  std::string demand;
};

/// Those of `noalias`. Only the types of `arguments` matter.
std::vector<Limit> alias_limits(const frontend::Definition& definition,
                                std::span<const ArgumentData> arguments);

/// All others. Only the types of `arguments` matter. Throws ArgumentError for one that no tensor map can
/// describe.
std::vector<Limit> limits_of(const frontend::Definition& definition, std::span<const ArgumentData> arguments,
                             const backend::DeviceInfo& device);

}  // namespace hone::detail
