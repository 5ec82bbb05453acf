#pragma once

#include <hone/device.h>
#include <hone/export.h>
#include <hone/search.h>
#include <hone/stream.h>
#include <hone/tuning.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace hone {

enum class LogLevel : std::uint8_t { error, warn, info, debug };

/// With `automatic`, every kernel is as if it had the directive `specialize auto`.
enum class Specialize : std::uint8_t { off, automatic };

/// A source of scratch memory. Both functions are called on the thread that launches.
struct Allocator {
  /// Memory on `device`, aligned to 256 bytes, for work that is about to be queued in `stream`. Null if there
  /// is none. `bytes` is never 0.
  std::function<void*(std::size_t bytes, Device device, Stream stream)> acquire;
  /// That work is now queued, and may not have run: only later work in `stream` may reuse the memory at once.
  /// It must not throw.
  std::function<void(void* memory, std::size_t bytes, Device device, Stream stream)> release;
};

/// How an Engine behaves. Each field's comment names the variable that sets it in `from_environment`.
struct Settings {
  /// HONE_CACHE_DIR. If empty, `$XDG_CACHE_HOME/hone` or else `~/.cache/hone`. Paths may begin with `~`.
  std::filesystem::path cache_dir;
  /// HONE_CACHE_MAX_SIZE and HONE_CACHE_MAX_ENTRIES: the caps on that folder; 0 is none.
  std::size_t cache_max_size = std::size_t{5} << 30;
  std::size_t cache_max_entries = 0;
  /// HONE_CACHE_LAYERS, separated by colons: caches that are read after that folder, and never written.
  std::vector<std::filesystem::path> cache_layers;
  /// HONE_REMOTE: `redis://[[user]:password@]host[:port][/database][?options]`, or `rediss://` for TLS.
  std::string remote;
  /// HONE_SECRET: the key that signs entries, and encrypts remote ones. A remote cache needs it, as does a
  /// folder that others can write.
  std::string secret;
  /// HONE_TUNE.
  TuneMode tune = TuneMode::on;
  /// HONE_TUNE_SECONDS and HONE_TUNE_TRIALS: the budget of one tuning.
  double tune_seconds = 30;
  std::size_t tune_trials = 200;
  /// HONE_TUNE_SHARE: the most of a device's time that tuning in the background takes.
  double tune_share = 0.1;
  /// HONE_SEARCH. If empty, a small space is tried whole and any other gets `Search::model`.
  Search::Factory search;
  /// HONE_MAX_TUNINGS: past this many tunings of one loaded kernel, new sizes borrow the nearest record.
  std::size_t max_tunings = 32;
  /// HONE_MAX_TABLE_ENTRIES and HONE_MAX_BINARIES: the most that one loaded kernel keeps ready for warm
  /// launches; 0 is no limit. Past either, its tables are emptied, and refilled by the launches that follow.
  std::size_t max_table_entries = 16384;
  std::size_t max_binaries = 1024;
  /// HONE_TRIAL_MEMORY: the most bytes that one tuning's copies of tensors take, on the device and on
  /// the host. With 0, four fifths of what is free.
  std::size_t trial_memory = 0;
  /// HONE_ISOLATE. If false, trials run in this process, and a crash or hang of theirs is its own.
  bool isolate = true;
  /// HONE_COLD_L2: whether a GPU's L2 cache is flushed before each timed run.
  bool cold_l2 = true;
  /// HONE_TIMEOUT: seconds for one compile or one trial.
  double timeout = 60;
  /// HONE_DEBUG: compiles with `-G` for the CPU and `-lineinfo` for a GPU. Nothing is tuned: a launch runs
  /// the config that it would run with `TuneMode::off` and without this.
  bool debug = false;
  /// HONE_LOG.
  LogLevel log = LogLevel::warn;
  /// Takes log messages in place of standard error. It may be called from any thread.
  std::function<void(LogLevel, std::string_view)> on_log;
  /// Takes the place of the progress line, on the thread that tunes. What it throws ends the tuning.
  std::function<void(const Progress&)> on_progress;
  /// Called about 20 times a second by any thread that waits for a compile or a tuning. What it throws ends
  /// that wait, and reaches the caller: the way to act on Ctrl-C.
  std::function<void()> on_wait;
  /// Gives launches their scratch memory, in place of hone's own pools. Trials do not use it.
  Allocator scratch;
  /// HONE_SPECIALIZE: `off` or `auto`.
  Specialize specialize = Specialize::off;
  /// HONE_COMPILER: "nvrtc" or "nvcc", for kernels whose `LoadOptions` name neither.
  std::string compiler = "nvrtc";
  /// HONE_RECORD: a launch file, to which each distinct launch is added, for `hone tune` and `hone build`.
  std::filesystem::path record;
  /// HONE_RECORD_DATA: whether the values of those launches' tensors are saved beside it.
  bool record_data = false;
  /// The integers in this engine's tensors are made up, as in a warm-up. Its checks then count only for
  /// engines that say the same.
  bool synthetic_data = false;

  /// The defaults, changed by the variables that are set. Throws ConfigError for a bad value.
  HONE_API static Settings from_environment();
};

/// The bytes of a size such as "512M" or "1.5 GiB". A number without a unit must be 0, or at least 1 MiB of
/// bytes. Throws ConfigError, which names `setting`.
HONE_API std::size_t parse_size(std::string_view setting, std::string_view text);

}  // namespace hone
