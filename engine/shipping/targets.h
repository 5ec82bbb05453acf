// The GPUs that a bundle is built for. They are only described.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/code/runtime.h"

namespace hone::detail {

/// The compute capabilities that `names` stand for, in order. Throws as `Builder`'s constructor does.
std::vector<int> choose_architectures(const std::vector<std::string>& names);

/// Its devices tell their DeviceInfo, and throw DeviceError at all else.
class TargetRuntime final : public Runtime {
 public:
  explicit TargetRuntime(Settings given);

  /// A GPU of that architecture, and of that `DeviceInfo::model` if there is one. Not while others compile.
  Device device_for(int cc, const std::string& model = {});

  backend::Device& open(Device device) override;
  /// Throws DeviceError for a result that no other host could trust.
  worker::Compiled compile(Device device, const backend::CompileRequest& request,
                           const cache::Folders& folders, const worker::CompileOptions& options) override;

 private:
  std::vector<std::unique_ptr<backend::Device>> devices_;
};

}  // namespace hone::detail
