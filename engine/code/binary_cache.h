// From generated source to machine code: in memory, else on disk, else from the compiler.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/code/program.h"
#include "frontend/specialize/generator.h"

namespace hone::detail {

struct BinaryRequest {
  Device device;
  frontend::Generated generated;
  /// What that was generated from.
  const frontend::Definition& definition;
  /// Its `device` is the target to compile for.
  stored::Label label;
  Config config;
  bool may_compile = true;
  const frontend::Specialization& specialization;
  worker::CompileOptions options;
  /// It leaves out facts, so it tells nothing of how launches differ.
  bool is_generalized = false;
};

/// `accept` is shown a good binary before that is saved, and may throw: so bad input leaves the cache
/// as it was. A refusal is saved only by `Binary::save`. Throws DeviceError if there is no compiler, and
/// NotCachedError if there may be no compile.
std::shared_ptr<Binary> obtain_binary(Program& program, const BinaryRequest& request,
                                      const std::function<void(const backend::Artifact&)>& accept);

/// The compiler's diagnostics, with the user's path in place of the file's bare name.
std::string diagnostics_of(const Program& program, const Binary& binary);

}  // namespace hone::detail
