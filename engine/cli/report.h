#pragma once

#include <hone/engine.h>

#include <optional>

namespace hone::cli {

/// What `hone run` did.
struct Report {
  std::string kernel;
  std::vector<std::string> parameters;
  Plan plan;
  Stats stats;
  std::optional<double> time_us;
};

/// A tuning's trials, as JSON.
Value to_list(const std::vector<Trial>& trials);
/// The fastest of them, the default and every rejected config, for a person to read.
std::string to_table(const std::vector<Trial>& trials);

/// One JSON object on one line.
std::string to_json(const Report& report);
/// A few lines for a person to read.
std::string to_summary(const Report& report);

}  // namespace hone::cli
