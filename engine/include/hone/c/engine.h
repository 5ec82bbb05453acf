// Part of <hone/c.h>: settings and engines. A struct that hone fills in may gain fields at its end.
#ifndef HONE_C_ENGINE_H
#define HONE_C_ENGINE_H

#include <hone/c/types.h>

// NOLINTBEGIN(modernize-use-using, performance-enum-size): this is C

/// No other thread may use it during a call that changes it.
typedef struct hone_settings hone_settings;
/// Loads kernels, and owns what they share. That lasts until the handle and all its kernels are destroyed.
typedef struct hone_engine hone_engine;

/// The defaults.
HONE_C_API hone_status hone_settings_create(hone_settings** settings);
/// The defaults, changed by the environment variables that are set.
HONE_C_API hone_status hone_settings_from_environment(hone_settings** settings);
/// `name` is such as "cache_dir", and `value` is spelt as in its variable, here HONE_CACHE_DIR. An empty
/// value restores the default.
HONE_C_API hone_status hone_settings_set(hone_settings* settings, const char* name, const char* value);
HONE_C_API void hone_settings_destroy(hone_settings* settings);

// What hone gives to a callback lasts for that call. A null function takes the callback away.

enum { HONE_LOG_ERROR = 0, HONE_LOG_WARN = 1, HONE_LOG_INFO = 2, HONE_LOG_DEBUG = 3 };
typedef void (*hone_log_fn)(void* context, int32_t level, const char* message);
/// `log` takes the messages in place of standard error. It may be called from any thread.
HONE_C_API hone_status hone_settings_on_log(hone_settings* settings, hone_log_fn log, void* context,
                                            hone_release_fn release);

/// What one launch of a compiled kernel takes of its device. What is not known, as on the CPU, is -1.
typedef struct hone_resources {
  /// For each block; memory is in bytes.
  int64_t threads;
  int64_t static_shared;
  int64_t dynamic_shared;
  /// For each thread: its registers, the bytes of its stack, and the bytes that its spills move.
  int64_t registers;
  int64_t local;
  int64_t spill_stores;
  int64_t spill_loads;
  /// The warps that one processor runs at once, over the most that it can hold.
  double occupancy;
} hone_resources;

/// How a trial ended. A later release may have more kinds of failure.
enum {
  HONE_TRIAL_OK = 0,
  HONE_TRIAL_COMPILE_FAILED = 1,
  HONE_TRIAL_DOES_NOT_FIT = 2,
  HONE_TRIAL_WRONG_RESULT = 3,
  HONE_TRIAL_CRASHED = 4,
  HONE_TRIAL_TIMED_OUT = 5
};

/// One config that a tuning tried.
typedef struct hone_trial {
  /// In JSON.
  const char* config;
  int32_t status;
  bool is_default;
  /// For a failure, the cause.
  const char* detail;
  /// 0 for a failure.
  double time_us;
  /// Null if they are not known.
  const hone_resources* resources;
} hone_trial;

/// How far a tuning has come. It is reported after each trial, and once more at the end.
typedef struct hone_progress {
  const char* kernel;
  hone_device device;
  size_t done;
  /// The tuning may end sooner.
  size_t expected;
  double seconds;
  const hone_trial* latest;
  /// The fastest so far, if there is one; at the end, the winner.
  const hone_trial* best;
  bool finished;
} hone_progress;

/// Returns whether the tuning should go on.
typedef bool (*hone_progress_fn)(void* context, const hone_progress* progress);
/// `progress` takes the place of the progress line, on the thread that tunes.
HONE_C_API hone_status hone_settings_on_progress(hone_settings* settings, hone_progress_fn progress,
                                                 void* context, hone_release_fn release);

/// Returns whether to go on waiting. If not, the call that waits gives HONE_ERROR_STOPPED.
typedef bool (*hone_wait_fn)(void* context);
/// `wait` is called about 20 times a second by any thread that waits for a compile or a tuning.
HONE_C_API hone_status hone_settings_on_wait(hone_settings* settings, hone_wait_fn wait, void* context,
                                             hone_release_fn release);

/// Memory on `device`, aligned to 256 bytes, for work that is about to be queued in `stream`; null if there
/// is none.
typedef void* (*hone_acquire_fn)(void* context, size_t bytes, hone_device device, struct CUstream_st* stream);
/// That work is now queued, and may not have run: only later work in `stream` may reuse the memory at once.
typedef void (*hone_return_fn)(void* context, void* memory, size_t bytes, hone_device device,
                               struct CUstream_st* stream);
/// The two functions give launches their scratch memory, in place of hone's pools, on the thread that
/// launches.
HONE_C_API hone_status hone_settings_scratch(hone_settings* settings, hone_acquire_fn acquire,
                                             hone_return_fn give_back, void* context,
                                             hone_release_fn release);

/// Copies the settings. With null, it reads the environment.
HONE_C_API hone_status hone_engine_create(const hone_settings* settings, hone_engine** engine);
HONE_C_API void hone_engine_destroy(hone_engine* engine);

/// Returns once no tuning is left in the background, and no code is waiting to be unloaded.
HONE_C_API hone_status hone_engine_wait(const hone_engine* engine);

/// What an engine and its kernels have done so far.
enum {
  /// Binaries built.
  HONE_STAT_COMPILES = 1,
  /// Configs tried in tuning, the reference included.
  HONE_STAT_TRIALS = 2,
  /// Launches and plans that found all they needed in memory.
  HONE_STAT_MEMORY_HITS = 3,
  /// Binaries and tuning records read from disk, and from a remote store.
  HONE_STAT_DISK_HITS = 4,
  HONE_STAT_REMOTE_HITS = 5
};
HONE_C_API hone_status hone_engine_stat(const hone_engine* engine, int32_t stat, uint64_t* value);

// NOLINTEND(modernize-use-using, performance-enum-size)

#endif
