// What the engine keeps in the cache, in the encoding of cache/format/archive.h. Each `fields` is a stored
// format: a later release may only append to the outermost structs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/compiler.h"
#include "cache/format/digest.h"
#include "cache/format/manifest.h"
#include "engine/stored/certificate.h"
#include "engine/tune/bench.h"
#include "engine/worker/artifact_fields.h"

namespace hone::stored {

/// What an entry is for, as people would say it. It plays no part in keys.
struct Label {
  std::string kernel;
  /// The file's name, without its folder.
  std::string file;
  /// Such as "T=f32, Index=i32".
  std::string types;
  /// A binary's target, or a record's device model.
  std::string device;
};

void fields(auto& archive, Label& label) { archive(label.kernel, label.file, label.types, label.device); }

/// The outcome of one compile.
struct Binary {
  Label label;
  /// The JSON of the config that it was first built for.
  std::string config;
  /// What the compiler was given.
  std::string source;
  std::vector<std::string> flags;
  /// None if the compiler refused.
  std::optional<backend::Artifact> artifact;
  std::string diagnostics;
};

void fields(auto& archive, Binary& binary) {
  bool is_compiled = binary.artifact.has_value();
  archive(binary.label, binary.config, binary.source, binary.flags, is_compiled);
  if (is_compiled) leading_fields(archive, binary.artifact ? *binary.artifact : binary.artifact.emplace());
  archive(binary.diagnostics);
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  if (is_compiled) archive(binary.artifact->variables);
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  if (is_compiled) archive(binary.artifact->layouts);
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  if (is_compiled) archive(binary.artifact->shared_variables);
}

struct Trial {
  /// JSON.
  std::string config;
  tune::Status status = tune::Status::ok;
  std::string detail;
  double time_us = 0;
  bool is_default = false;
  /// These four are as in `hone::Trial`, and are stored at the record's end.
  std::uint32_t order = 0;
  double seconds = 0;
  std::uint64_t bytes = 0;
  std::optional<Resources> resources;

  bool operator==(const Trial&) const = default;
  /// `parsed` is its config.
  hone::Trial with(Config parsed) const {
    return {std::move(parsed), status, detail, time_us, is_default, order, seconds, bytes, resources};
  }
};

void fields(auto& archive, Trial& trial) {
  archive(trial.config, trial.status, trial.detail, trial.time_us, trial.is_default);
}

/// Where a record stands among those of its kernel, types and options.
struct RecordTraits {
  /// The record's.
  cache::Digest key;
  std::string device;
  bool is_aligned = false;
  /// The positions of each two arguments that overlap, and 1, 2 or 3 as the first's address is equal, lower
  /// or higher.
  std::vector<std::array<std::uint64_t, 3>> overlaps;
  /// The tensors' dimensions rounded up to powers of two, or the values of `key`.
  std::vector<std::int64_t> keys;
};

void fields(auto& archive, RecordTraits& traits) {
  archive(traits.key, traits.device, traits.is_aligned, traits.overlaps, traits.keys);
}

/// What an op's body described for one config.
struct Description {
  /// JSON.
  std::string config;
  /// Of the kernels that it named, with their options.
  cache::Digest kernels;
  /// Of the op's arguments, and of all launches and fills. Neither holds an address.
  cache::Digest arguments;
  cache::Digest steps;
};

void fields(auto& archive, Description& description) {
  archive(description.config, description.kernels, description.arguments, description.steps);
}

/// A kernel that an op launched.
struct KernelDependency {
  std::string name;
  cache::Digest source;
  /// Relative to the kernel's own folders.
  cache::Manifest headers;
};

void fields(auto& archive, KernelDependency& kernel) { archive(kernel.name, kernel.source, kernel.headers); }

/// Empty unless an op was tuned, or was the reference.
struct OpDependencies {
  std::vector<Description> descriptions;
  std::vector<KernelDependency> kernels;
};

/// The outcome of one tuning.
struct Record {
  enum class End : std::uint8_t { complete, out_of_trials, out_of_time };

  Label label;
  /// The fastest first, failures last.
  std::vector<Trial> trials;
  End end = End::complete;
  /// Of the tuning that last added to it.
  std::uint64_t budget_trials = 0;
  double budget_seconds = 0;
  RecordTraits traits;
  /// The user's source, and the rest of the key as lines for people to read.
  std::string source;
  std::vector<std::string> inputs;
  OpDependencies dependencies;
  /// The first release's records have none.
  std::vector<Certificate> certificates;
  /// The digests of an op's work that has passed its check, the oldest first. No key can read an op's body,
  /// so each process earns the op's certificates anew, but needs no trial for these.
  std::vector<cache::Digest> works;
  /// Set if configs were left out for failures that were not their own: the free bytes that the least of them
  /// wants on the device.
  std::optional<std::uint64_t> wanted_memory;
  /// The first release tuned it, and its bundles hold no binary that only a check needs.
  bool is_from_first_release = false;
  /// Of the device that it was tuned on, such as "sm_90a". Empty in the records of earlier releases.
  std::string target;

  bool has_winner() const { return !trials.empty() && trials.front().status == tune::Status::ok; }
  bool is_of_op() const { return !dependencies.descriptions.empty(); }
  bool rejects_default() const;
  /// Null if the config has passed no check.
  const Certificate* certificate_of(const std::string& config_json) const;
  void add_work(const cache::Digest& work);
};

void fields(auto& archive, Record& record) {
  archive(record.label, record.trials, record.end, record.budget_trials, record.budget_seconds, record.traits,
          record.source, record.inputs);
  // The first records end here.
  if constexpr (requires { archive.at_end(); }) {
    record.is_from_first_release = true;
    if (archive.at_end()) return;
  }
  archive(record.dependencies.descriptions, record.dependencies.kernels);
  // Those of the first release end here.
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  archive(record.certificates, record.works, record.wanted_memory, record.is_from_first_release);
  // Those that know nothing of the order and the resources of their trials end here.
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  for (Trial& trial : record.trials) archive(trial.order, trial.seconds, trial.bytes, trial.resources);
  if constexpr (requires { archive.at_end(); }) {
    if (archive.at_end()) return;
  }
  archive(record.target);
}

struct RelatedRecords {
  /// The newest first.
  std::vector<RecordTraits> members;
};

void fields(auto& archive, RelatedRecords& family) { archive(family.members); }

/// None for bytes that are not one.
std::optional<Binary> decode_binary(std::string_view payload);
std::optional<Record> decode_record(std::string_view payload);
std::optional<RelatedRecords> decode_family(std::string_view payload);

}  // namespace hone::stored
