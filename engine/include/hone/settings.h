#pragma once

#include <hone/export.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

namespace hone {

/// What a launch does when the cache has no tuning record for it.
enum class TuneMode : std::uint8_t {
  /// Tunes, then launches the winner.
  on,
  /// Launches the default config.
  off,
  /// Throws NotCachedError, as does a launch whose binary is missing.
  cached_only,
};

enum class LogLevel : std::uint8_t { error, warn, info, debug };

/// How an Engine behaves. Each field's comment names the variable that sets it in `from_environment`.
struct Settings {
  /// HONE_CACHE_DIR. If empty, `$XDG_CACHE_HOME/hone` or else `~/.cache/hone`.
  std::filesystem::path cache_dir;
  /// HONE_TUNE.
  TuneMode tune = TuneMode::on;
  /// HONE_TIMEOUT: seconds for one compile or one trial.
  double timeout = 60;
  /// HONE_LOG.
  LogLevel log = LogLevel::warn;
  /// Takes log messages in place of standard error. It may be called from any thread.
  std::function<void(LogLevel, std::string_view)> on_log;

  /// The defaults, changed by the variables that are set. Throws ConfigError for a bad value.
  HONE_API static Settings from_environment();
};

}  // namespace hone
