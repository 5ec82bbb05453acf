// From a specialization to machine code: in memory, else on disk, else from the compiler.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "engine/dispatch/program.h"
#include "engine/worker/compiled.h"
#include "frontend/generator.h"

namespace hone::dispatch {

/// The outcome of one compile, good or bad.
struct Binary {
  stored::Binary content;
  worker::Compiled::Failure failure = worker::Compiled::Failure::none;
  cache::Query query;
  cache::Manifest manifest;
  /// Fit for the cache, and not yet in it.
  std::atomic<bool> unsaved = false;

  bool compiled() const { return content.artifact.has_value(); }
};

struct BinaryRequest {
  Device device;
  frontend::Generated generated;
  /// What that was generated from.
  const frontend::SourceFile& file;
  /// Its `device` is the target to compile for.
  stored::Label label;
  Config config;
  bool may_compile = true;
  const frontend::Specialization& specialization;
  worker::CompileOptions options;
};

/// `accept` is shown a good binary before that is saved, and may throw: so bad input leaves the cache
/// as it was. A refusal is saved only by `save`. Throws DeviceError if there is no compiler, and
/// NotCachedError if there may be no compile.
std::shared_ptr<Binary> obtain_binary(Program& program, const BinaryRequest& request,
                                      const std::function<void(const backend::Artifact&)>& accept);

void save(Program& program, Binary& binary);

/// The compiler's diagnostics, with the user's path in place of the file's bare name.
std::string diagnostics_of(const Program& program, const Binary& binary);

}  // namespace hone::dispatch
