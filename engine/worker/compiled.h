#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backends/compiler.h"
#include "cache/format/manifest.h"

namespace hone::worker {

/// What came of one compile.
struct Compiled {
  enum class Failure : std::uint8_t { none, refused, crashed, timed_out };

  /// None after a failure.
  std::optional<backend::Artifact> artifact;
  /// The compiler's errors and warnings, or how its process ended.
  std::string diagnostics;
  /// The files that the result depends on, refused or not.
  cache::Manifest manifest;
  /// False if the manifest cannot vouch for the result: the compiler never finished, or files kept
  /// changing while it ran.
  bool cacheable = false;
  Failure failure = Failure::none;
};

}  // namespace hone::worker
