// The plug-in that the application's process loads to run kernels.
#pragma once

#include "backends/cpu/plugins.h"

namespace hone::backend::cpu {

class OrcRuntime final : public Runtime {
 public:
  /// These two are in team.cpp, and the others in linker.cpp.
  OrcRuntime();
  void spread(unsigned lanes, void (*work)(void*, unsigned), void* context) const override;

  std::string target() const override;
  std::unique_ptr<LinkedObject> link(const Artifact& artifact, void (*fail)(const char*)) const override;
};

}  // namespace hone::backend::cpu
