#include <fmt/format.h>
#include <hone/error.h>

#include "engine/cli/report/report.h"

namespace hone::cli {
namespace {

std::optional<double> try_to_time(const Engine& engine, const Kernel& kernel,
                                  std::span<const Argument> arguments) {
  // The kernel then runs once, and where the debugger is.
  if (engine.settings().debug) return std::nullopt;
  try {
    return kernel.measure_list(arguments);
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
  report.time_us = try_to_time(engine, kernel, arguments);
  report.stats = since(before, engine.stats());
  return report;
}

}  // namespace hone::cli
