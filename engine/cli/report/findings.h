// What is known of a launch and what follows from that, for all forms of its report alike.
#pragma once

#include <hone/engine.h>

#include <optional>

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

/// The winner's speed over the default config's, if both were timed.
std::optional<double> gain_of(const std::vector<Trial>& trials);

/// In units of 10^9 bytes. None without bytes or a time.
std::optional<double> gigabytes_per_second(std::uint64_t bytes, std::optional<double> time_us);

/// Sentences on what the report lacks, and on figures that could mislead.
std::vector<std::string> notes_on(const Report& report);

}  // namespace hone::cli
