#pragma once

#include <hone/config.h>
#include <hone/device.h>
#include <hone/export.h>
#include <hone/resources.h>
#include <hone/tensor.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace hone {

/// What a launch does when the cache has no tuning record for it.
enum class TuneMode : std::uint8_t {
  /// Tunes, then launches the winner.
  on,
  /// Launches the default config at once, and tunes on another thread; then the winner takes over.
  background,
  /// Launches the default config.
  off,
  /// Throws NotCachedError, as does a launch whose binary is missing.
  cached_only,
};

/// One config that a tuning tried.
struct Trial {
  /// The numbers are stored in tuning records: only append.
  enum class Status : std::uint8_t { ok, compile_failed, does_not_fit, wrong_result, crashed, timed_out };

  Config config;
  Status status = Status::ok;
  /// For a failure, the cause.
  std::string detail;
  /// 0 for a failure.
  double time_us = 0;
  bool is_default = false;
  /// Its place in the search, from 1, and the seconds of tuning until it ended. Both are 0 in a record of an
  /// earlier release.
  std::uint32_t order = 0;
  double seconds = 0;
  /// `Traffic::bytes` of the launch that was tuned, which may be a little larger or smaller than another that
  /// the record serves. 0 if it is not known.
  std::uint64_t bytes = 0;
  /// In that launch. None if the config was never loaded, if it is an op's and launches several kernels, and
  /// in a record of an earlier release.
  std::optional<Resources> resources{};
};

/// "ok", "compile failed" and so on.
HONE_API std::string_view to_string(Trial::Status status);

/// How far a tuning has come. It is reported after each trial, and once more at the end.
struct Progress {
  std::string kernel;
  Device device;
  std::size_t done = 0;
  /// The tuning may end sooner.
  std::size_t expected = 0;
  double seconds = 0;
  Trial latest;
  /// The fastest so far; at the end, the winner.
  std::optional<Trial> best;
  bool finished = false;
};

/// Judges what one trial left in the launch's tensors, which it is given by parameter name, as views of
/// host memory that last for the call. A tensor of structs comes as u8, with a last dimension for their
/// bytes.
using Verifier = std::function<bool(const std::map<std::string, Tensor>& tensors)>;

}  // namespace hone
