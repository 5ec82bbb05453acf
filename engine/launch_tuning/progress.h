// Shows a tuning to the application's callback, or else as one line on a terminal.
#pragma once

#include <chrono>

#include "engine/support/services.h"

namespace hone::detail {

class ProgressReport {
 public:
  /// A tuning that no caller waits for draws no line: it would land amid the application's output.
  ProgressReport(const Services& services, const std::string& kernel, Device device, bool is_awaited);
  ProgressReport(const ProgressReport&) = delete;
  ProgressReport& operator=(const ProgressReport&) = delete;
  /// Wipes the line.
  ~ProgressReport();

  void add(const Trial& trial, std::size_t expected);
  void finish(const std::optional<Trial>& winner);

 private:
  void show();

  const Services& services_;
  const bool draws_line_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
};

}  // namespace hone::detail
