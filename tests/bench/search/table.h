// A tuning space in which every config was measured, read from a CSV file.
//
// The columns before `status` are the parameters. `time_ms` is read where the status is `ok`. A config
// without a row breaks a constraint.
#pragma once

#include <hone/search.h>

#include <filesystem>
#include <map>

namespace hone::bench {

struct Table {
  std::string name;
  /// Each with its values in ascending order, numbers before text.
  std::vector<Search::Dimension> dimensions;
  /// Microseconds, or none for a failure.
  std::map<Search::Point, std::optional<double>> times;
  double best_time = 0;

  /// Throws std::runtime_error with the file and line of a fault.
  static Table read(const std::filesystem::path& path);

  /// As `Search::Problem::rules_out`.
  std::optional<std::size_t> rules_out(const Search::Point& point) const;
  bool has_parameters_of(const Table& other) const;
  /// The point with the same values as one of `other`, which has the same parameters.
  std::optional<Search::Point> translate(const Table& other, const Search::Point& point) const;
};

}  // namespace hone::bench
