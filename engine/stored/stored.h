// What the engine keeps in the cache, in the encoding of cache/archive.h. Each `fields` is a stored
// format: a later release may only append to the outermost structs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/compiler.h"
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
  archive(binary.label, binary.config, binary.source, binary.flags, binary.artifact, binary.diagnostics);
}

struct Trial {
  /// JSON.
  std::string config;
  tune::Status status = tune::Status::ok;
  std::string detail;
  double time_us = 0;
};

void fields(auto& archive, Trial& trial) { archive(trial.config, trial.status, trial.detail, trial.time_us); }

/// The outcome of one tuning.
struct Record {
  Label label;
  /// The fastest first, failures last.
  std::vector<Trial> trials;
};

void fields(auto& archive, Record& record) { archive(record.label, record.trials); }

/// None for bytes that are not one.
std::optional<Binary> decode_binary(std::string_view payload);
std::optional<Record> decode_record(std::string_view payload);

}  // namespace hone::stored
