// One loaded kernel or op, and all that has been built for it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/dispatch/loaded_headers.h"
#include "engine/dispatch/record_slot.h"
#include "engine/dispatch/runtime.h"
#include "engine/dispatch/specialization_log.h"
#include "engine/stored/stored.h"
#include "frontend/specialization.h"

namespace hone::dispatch {

struct Binary;
struct Body;
class Dispatcher;

struct Program : std::enable_shared_from_this<Program> {
  Program(Runtime& engine, frontend::Definition kernel, std::vector<std::string> folders,
          std::vector<std::string> compiler_flags);
  Program(Runtime& engine, frontend::Definition op, std::shared_ptr<Body> its_body);
  ~Program();

  const std::string& name() const { return definition.declaration.name; }
  stored::Label label(const frontend::Types& types, const std::string& device) const;
  cache::Folders folders(Device device) const {
    return {include_folders, runtime->compiler(device).system_folders, headers.digests()};
  }
  /// The user's flags, and that of `Settings::debug`. Only binaries are keyed by the latter.
  std::vector<std::string> flags_for(Device::Kind kind) const;
  /// Logs a warning about this kernel, unless one on the same `topic` has been logged.
  void warn_once(const std::string& topic, const std::string& message);

  /// Whoever keeps a program in use keeps this alive too.
  Runtime* const runtime;
  const frontend::Definition definition;
  const LoadedHeaders headers{definition.file.snapshot};
  /// Absolute; the first is that of the kernel's file, if it has one.
  const std::vector<std::string> include_folders;
  const std::vector<std::string> flags;
  /// Null unless this is an op.
  const std::shared_ptr<Body> body;

  std::atomic<std::size_t> tunings = 0;
  /// As `Kernel::written_arguments`.
  std::atomic<std::uint64_t> written = 0;
  SpecializationLog specializations;

  // All below is guarded by lock_state().
  std::vector<std::unique_ptr<Dispatcher>> dispatchers;
  /// By the key of the request to the compiler.
  std::map<cache::Digest, std::shared_ptr<Binary>> binaries;
  std::map<cache::Digest, RecordSlot> records;
  /// By `Checks::identity`, and the number of a reference's body.
  std::map<cache::Digest, std::uint32_t> check_numbers;
  std::set<std::string> warned;
};

}  // namespace hone::dispatch
