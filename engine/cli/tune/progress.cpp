#include "engine/cli/tune/progress.h"

#include <fmt/format.h>

#include "frontend/types/terminal.h"

namespace hone::cli {

std::string duration_text(double seconds) {
  if (seconds < 1) return fmt::format("{:.2f} s", seconds);
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

TuneProgress::TuneProgress(LogLevel level)
    : is_quiet_(level < LogLevel::warn), can_draw_(!is_quiet_ && detail::has_status_line()) {}

void TuneProgress::say(std::string_view line) {
  if (!is_quiet_) write(line);
}

void TuneProgress::log(LogLevel level, std::string_view message) {
  write(fmt::format("{}{}",
                    level == LogLevel::error  ? "error: "
                    : level == LogLevel::warn ? "warning: "
                                              : "",
                    message));
}

void TuneProgress::show(std::string_view line) {
  const std::lock_guard lock(mutex_);
  if (can_draw_) detail::draw_status_line(line.empty() ? "" : fmt::format("hone: {}", line));
}

void TuneProgress::write(std::string_view line) {
  const std::lock_guard lock(mutex_);
  if (can_draw_) detail::draw_status_line("");
  std::fputs(fmt::format("hone: {}\n", line).c_str(), stderr);
}

}  // namespace hone::cli
