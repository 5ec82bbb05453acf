// What the parts of the CPU benchmark share: choosing what runs, timing rivals, and checking results.
#pragma once

#include <cmath>
#include <functional>
#include <random>

#include "bench/bench.h"

namespace hone::bench {

/// One line of the report.
struct Entry {
  std::string name;
  /// Prints its figures, and returns each as how many times as fast as its rival hone is.
  std::function<std::vector<double>()> run;
};

std::vector<Entry> barrier_entries();
std::vector<Entry> loop_entries();
std::vector<Entry> one_block_entries();

/// The seconds that each rival takes. They take turns over several rounds, and a rival's time in a round is
/// the median of its runs. A machine's speed drifts, so each is compared with the first rival within a round,
/// and the median ratio counts. Each run is timed as the mean of `batch` calls.
std::vector<double> race(const std::vector<std::function<void()>>& rivals, int batch = 1);

/// Seeded, and evenly spread over [low, high).
template <class T>
std::vector<T> random_values(std::size_t count, double low, double high, unsigned seed = 1) {
  std::minstd_rand generator(seed);
  const double step = (high - low) / std::minstd_rand::modulus;
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + step * static_cast<double>(generator()));
  return values;
}

/// Throws unless each value is within `tolerance` of the expected one, relative to that or to `scale`.
template <class T>
void check_values(const std::string& whose, const std::vector<T>& values, const std::vector<T>& expected,
                  double tolerance, double scale = 1) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double value = values.at(i), right = expected[i];
    if (std::abs(value - right) <= tolerance * std::max(scale, std::abs(right))) continue;
    throw std::runtime_error(fmt::format("{} gave {} for {} at element {}", whose, value, right, i));
  }
}

inline std::string source_path(const std::string& name) { return HONE_SOURCE_DIR "/tests/bench/cpu/" + name; }

/// The ratio is of speeds, so that more is better in every line.
double report_race(const std::string& what, double ours, const std::string& rival, double theirs,
                   const std::string& note = "");

}  // namespace hone::bench
