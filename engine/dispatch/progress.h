// Shows a tuning to the application's callback, or else as one line on a terminal.
#pragma once

#include <chrono>

#include "engine/dispatch/runtime.h"

namespace hone::dispatch {

class ProgressReport {
 public:
  /// A tuning that no caller waits for draws no line: it would land amid the application's output.
  ProgressReport(const Runtime& runtime, const std::string& kernel, Device device, bool is_awaited);
  ProgressReport(const ProgressReport&) = delete;
  ProgressReport& operator=(const ProgressReport&) = delete;
  /// Wipes the line.
  ~ProgressReport();

  void add(const Trial& trial, std::size_t expected);
  void finish(const std::optional<Trial>& winner);

 private:
  void show();

  const Runtime& runtime_;
  const bool draws_line_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
};

}  // namespace hone::dispatch
