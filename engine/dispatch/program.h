// One loaded kernel, and all that has been built for it.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/dispatch/history.h"
#include "engine/dispatch/runtime.h"
#include "engine/stored/stored.h"
#include "frontend/specialization.h"

namespace hone::dispatch {

struct Binary;
struct Bucket;
class Variant;

/// What is known of one tuning record.
struct RecordState {
  std::shared_ptr<const stored::Record> record;
  /// Of one that was read from disk.
  cache::Manifest manifest;
  /// The nearest, where trials cannot run.
  std::shared_ptr<const stored::Record> borrowed;
  /// This process has tuned it, or given that up.
  bool is_settled = false;
  bool is_under_way = false;
  /// Counts changes to what serves.
  std::uint64_t generation = 0;
};

struct RecordSlot : RecordState {
  cache::Digest family;
  stored::Place place;
  /// Those whose choice came from the present generation.
  std::set<Bucket*> served;
};

struct Program : std::enable_shared_from_this<Program> {
  Program(Runtime& engine, frontend::Definition kernel, std::vector<std::string> folders,
          std::vector<std::string> compiler_flags);
  ~Program();

  const std::string& name() const { return definition.declaration.name; }
  stored::Label label(const frontend::Types& types, const std::string& device) const;
  cache::Folders folders(Device::Kind kind) const {
    return {include_folders, runtime->compiler(kind).system_folders};
  }
  /// Logs a warning about this kernel, unless one on the same `topic` has been logged.
  void warn_once(const std::string& topic, const std::string& message);

  /// Kernel handles keep it alive. Its background tunings keep programs alive.
  Runtime* const runtime;
  const frontend::Definition definition;
  /// Absolute; the first is that of the kernel's file, if it has one.
  const std::vector<std::string> include_folders;
  const std::vector<std::string> flags;

  std::atomic<std::size_t> tunings = 0;
  History history;

  // All below is guarded by lock_state().
  std::vector<std::unique_ptr<Variant>> variants;
  /// By the key of the request to the compiler.
  std::map<cache::Digest, std::shared_ptr<Binary>> binaries;
  std::map<cache::Digest, RecordSlot> records;
  /// By `Checks::identity`.
  std::map<cache::Digest, std::uint32_t> check_numbers;
  std::set<std::string> warned;
};

}  // namespace hone::dispatch
