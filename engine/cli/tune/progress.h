// What `hone tune` says on standard error while it works.
#pragma once

#include <hone/settings.h>

#include <mutex>

namespace hone::cli {

/// Such as "0.4 s", "12 s" or "3 min".
std::string duration_text(double seconds);

/// Safe to use from many threads. With `HONE_LOG=error` it says nothing but what is logged.
class TuneProgress {
 public:
  explicit TuneProgress(LogLevel level);
  TuneProgress(const TuneProgress&) = delete;
  TuneProgress& operator=(const TuneProgress&) = delete;
  ~TuneProgress() { show(""); }

  /// A line that stays.
  void say(std::string_view line);
  void log(LogLevel level, std::string_view message);
  /// A line that the next replaces. Only a terminal gets it.
  void show(std::string_view line);

 private:
  void write(std::string_view line);

  const bool is_quiet_;
  const bool can_draw_;
  std::mutex mutex_;
};

}  // namespace hone::cli
