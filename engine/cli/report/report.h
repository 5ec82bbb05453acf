#pragma once

#include <hone/engine.h>

#include <optional>
#include <span>

namespace hone::cli {

/// What is known of one launch. It owns its data, and so outlives the engine.
struct Report {
  std::string kernel;
  std::vector<std::string> parameters;
  Plan plan;
  /// What the engine did for this launch.
  Stats stats;
  std::optional<double> time_us;
  /// The launch's arguments as text, such as `x=f32[16,4096] n=65536`. `examine` leaves it to its caller.
  std::string label;
  /// These two are as in `Profile`.
  std::optional<Traffic> traffic;
  std::optional<double> copy_us;
};

/// What an engine has done between two of its `stats`.
Stats since(const Stats& before, const Stats& now);

/// Compiles and tunes as a launch would, and then measures on copies. The caller's memory is left alone.
Report examine(const Engine& engine, const Kernel& kernel, std::span<const Argument> arguments);

/// The object that `--json` prints.
Value to_value(const Report& report);
/// The same on one line.
std::string to_json(const Report& report);
/// A few lines for a person to read.
std::string to_summary(const Report& report);
/// One self-contained HTML page. Each report is what `to_value` gave, in this process or another, or for a
/// launch that failed an object with `kernel`, `label` and `error`.
std::string to_page(std::span<const Value> reports);

/// A tuning's trials, as JSON.
Value to_list(const std::vector<Trial>& trials);
/// The fastest of them, the default and every rejected config, for a person to read.
std::string to_table(const std::vector<Trial>& trials);

}  // namespace hone::cli
