// The source of one loaded kernel or op, and the binaries that have been compiled from it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/code/binary.h"
#include "engine/code/loaded_headers.h"
#include "engine/code/runtime.h"
#include "engine/code/specialization_log.h"

namespace hone::detail {

struct Program {
  const std::string& name() const { return definition.declaration.name; }
  stored::Label label(const frontend::Types& types, const std::string& device) const;
  cache::Folders folders(Device device) const {
    return {include_folders, runtime->compiler(device).system_folders, headers.digests()};
  }
  /// The user's flags, and that of `Settings::debug`. Only binaries are keyed by the latter.
  std::vector<std::string> flags_for(Device::Kind kind) const;
  /// All that have been compiled or read so far.
  std::vector<std::shared_ptr<Binary>> list_binaries() const;
  /// Logs a warning about this kernel, unless one on the same `topic` has been logged.
  void warn_once(const std::string& topic, const std::string& message);

  /// Whoever keeps a program in use keeps this alive too.
  Runtime* const runtime;
  const frontend::Definition definition;
  /// Absolute; the first is that of the kernel's file, if it has one.
  const std::vector<std::string> include_folders;
  const std::vector<std::string> flags;
  const LoadedHeaders headers{definition.file.snapshot};

  /// As `Kernel::written_arguments`.
  std::atomic<std::uint64_t> written = 0;
  SpecializationLog specializations;

  // These two are guarded by lock_state().
  /// By the key of the request to the compiler.
  std::map<cache::Digest, std::shared_ptr<Binary>> binaries;
  std::set<std::string> warned;
};

}  // namespace hone::detail
