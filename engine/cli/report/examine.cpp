#include <fmt/format.h>
#include <hone/error.h>

#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

std::optional<Profile> try_to_profile(const Engine& engine, const Kernel& kernel,
                                      std::span<const Argument> arguments) {
  // The kernel then runs once, and where the debugger is.
  if (engine.settings().debug) return std::nullopt;
  try {
    return kernel.profile_list(arguments);
  } catch (const DeviceError& error) {
    if (engine.settings().log >= LogLevel::warn) {
      fmt::print(stderr, "hone: warning: the launch could not be timed: {}\n", error.what());
    }
    return std::nullopt;
  }
}

}  // namespace

Stats since(const Stats& before, const Stats& now) {
  return {now.compiles - before.compiles, now.trials - before.trials, now.memory_hits - before.memory_hits,
          now.disk_hits - before.disk_hits, now.remote_hits - before.remote_hits};
}

Report examine(const Engine& engine, const Kernel& kernel, std::span<const Argument> arguments) {
  const Stats before = engine.stats();
  Report report{kernel.name(), kernel.parameters(), kernel.prepare_list(arguments)};
  if (engine.settings().tune == TuneMode::background) {
    // A program this short would end before its tuning did.
    engine.wait();
    report.plan = kernel.prepare_list(arguments);
  }
  if (std::optional<Profile> profile = try_to_profile(engine, kernel, arguments)) {
    report.time_us = profile->time_us;
    report.traffic = std::move(profile->traffic);
    report.copy_us = profile->copy_us;
  }
  report.stats = since(before, engine.stats());
  return report;
}

}  // namespace hone::cli
