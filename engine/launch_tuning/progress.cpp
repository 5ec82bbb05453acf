#include "engine/launch_tuning/progress.h"

#include "frontend/types/terminal.h"

namespace hone::detail {
namespace {

/// At `info` and `debug` the log says more, and its lines would tear this one.
bool can_draw(const Settings& settings) {
  return settings.log == LogLevel::warn && !settings.on_log && !settings.on_progress && has_status_line();
}

}  // namespace

ProgressReport::ProgressReport(const Services& services, const std::string& kernel, Device device,
                               bool is_awaited)
    : services_(services), draws_line_(is_awaited && can_draw(services.settings)), progress_{kernel, device} {
  if (draws_line_) draw_status_line(fmt::format("hone: tuning {}: compiling", kernel));
}

ProgressReport::~ProgressReport() {
  if (draws_line_) draw_status_line("");
}

void ProgressReport::add(const Trial& trial, std::size_t expected) {
  const bool ok = trial.status == Trial::Status::ok;
  services_.log(LogLevel::debug, "{}: {}: {}", progress_.kernel, to_string(trial.config),
                ok ? fmt::format("{:.2f} us", trial.time_us)
                   : fmt::format("{}: {}", to_string(trial.status), trial.detail));
  ++progress_.done;
  progress_.expected = expected;
  progress_.latest = trial;
  if (ok && (!progress_.best || trial.time_us < progress_.best->time_us)) progress_.best = trial;
  show();
}

void ProgressReport::finish(const std::optional<Trial>& winner) {
  progress_.best = winner;
  progress_.finished = true;
  show();
  if (!winner) return;
  services_.log(LogLevel::info, "tuned {} in {:.2f} s and {} trials: {} takes {:.2f} us", progress_.kernel,
                progress_.seconds, progress_.done, to_string(winner->config), winner->time_us);
}

void ProgressReport::show() {
  progress_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  if (services_.settings.on_progress) services_.settings.on_progress(progress_);
  if (!draws_line_) return;
  const std::optional<Trial>& best = progress_.best;
  draw_status_line(fmt::format(
      "hone: tuning {}: {}/{} in {:.1f} s{}", progress_.kernel, progress_.done, progress_.expected,
      progress_.seconds,
      best ? fmt::format(", best {:.1f} us with {}", best->time_us, to_string(best->config)) : ""));
}

}  // namespace hone::detail
