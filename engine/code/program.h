// The source of one loaded kernel or op, and the binaries that have been compiled from it.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/code/binary.h"
#include "engine/code/loaded_headers.h"
#include "engine/code/runtime.h"
#include "engine/code/specialization_log.h"

namespace hone::detail {

struct LoadCall;

struct Program {
  const std::string& name() const { return definition.declaration.name; }
  stored::Label label(const frontend::Types& types, const std::string& device) const;
  /// `include_folders`, and then those of the linked sources.
  std::vector<std::string> user_folders() const;
  std::shared_ptr<SharedVariables> variables() const {
    return runtime->variables_of(source, *headers.digests());
  }
  /// As `Runtime::load`.
  std::shared_ptr<const backend::Function> load(Device device, const backend::Artifact& artifact) const {
    return runtime->load(device, artifact, artifact.shared_variables.empty() ? nullptr : variables(),
                         &definition);
  }
  /// What `source` is made from.
  cache::Digest identify_source() const;
  backend::Toolchain toolchain(Device::Kind kind) const;
  const backend::CompilerInfo& compiler(Device device) const {
    return runtime->compiler(device, toolchain(device.kind));
  }
  cache::Folders folders(Device device) const {
    return {user_folders(), compiler(device).system_folders, headers.digests()};
  }
  /// The user's flags, and that of `Settings::debug`. Only binaries are keyed by the latter.
  std::vector<std::string> flags_for(Device::Kind kind) const;
  /// Keeps a binary in memory for a time. `key` is that of the request to the compiler.
  void remember(const cache::Digest& key, std::shared_ptr<Binary> binary);
  /// Those that are in memory.
  std::vector<std::shared_ptr<Binary>> list_binaries() const;
  /// Of all binaries that have been in memory.
  cache::Manifest files_read() const;
  /// Logs a warning about this kernel, unless one on the same `topic` has been logged.
  void warn_once(const std::string& topic, const std::string& message);

  /// Whoever keeps a program in use keeps this alive too.
  Runtime* const runtime;
  const frontend::Definition definition;
  /// Absolute; the first is that of the kernel's file, if it has one.
  const std::vector<std::string> include_folders;
  const std::vector<std::string> flags;
  const LoadedHeaders headers{definition.file.snapshot};
  /// Equal for the kernels of one source, which share its variables unless a header differs.
  cache::Digest source = identify_source();
  /// Only a kernel has it, and only while launches are recorded.
  std::shared_ptr<const LoadCall> load_call;

  /// For each argument, whether a launch so far could write through it.
  std::array<std::atomic<bool>, max_arguments> written{};
  SpecializationLog specializations;

  // All below is guarded by lock_state().
  RecentMap<Binary> binaries;
  cache::Manifest files_of_forgotten;
  std::set<std::string> warned;
  /// Of `probe_for`, by the variable's name.
  std::map<std::string, std::shared_ptr<Program>> probes;
  /// Of `specialize auto`: the keys of the binaries that have served, and how often it has run trials.
  std::set<cache::Digest> variants;
  std::size_t variant_trials = 0;
};

/// As `Kernel::parameters`.
std::vector<std::string> passed_names(const Program& program);

}  // namespace hone::detail
