#pragma once

#include <hone/export.h>
#include <hone/value.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace hone {

/// Decides which configs a tuning tries. hone compiles, checks and times them, and keeps to the budget.
class HONE_API Search {
 public:
  /// A config: for each dimension, the index of its value.
  using Point = std::vector<std::uint32_t>;

  struct Dimension {
    /// Such as "BLOCK" or "block_sizes[0]".
    std::string name;
    std::vector<Value> values;
  };

  /// What one tuning searches. It outlives the Search.
  struct Problem {
    std::vector<Dimension> dimensions;
    /// None if the point meets the constraints. Else a depth: every point whose first `depth` indices
    /// are the same fails too. It costs microseconds, and no trial.
    std::function<std::optional<std::size_t>(const Point&)> rules_out;
    /// The rankings of this kernel for other sizes and devices: the nearest first, each with its fastest
    /// point first. Their points may be ruled out here.
    std::vector<std::vector<Point>> related;
    /// The most points that will be tried. The time may run out sooner.
    std::size_t trials = 0;
    std::uint64_t seed = 0;
  };

  using Factory = std::function<std::unique_ptr<Search>(const Problem&)>;

  /// The default: fits a Gaussian process to the trials so far, and tries where it expects most gain.
  static std::unique_ptr<Search> model(const Problem& problem);
  /// Every point in the declared order.
  static std::unique_ptr<Search> exhaustive(const Problem& problem);
  static std::unique_ptr<Search> random(const Problem& problem);
  /// Steps along one dimension at a time from the best point, and restarts where none is better.
  static std::unique_ptr<Search> pattern(const Problem& problem);

  virtual ~Search() = default;

  /// Up to `count` points to try next, while earlier ones may still be under way. Points that are ruled
  /// out or were tried before are skipped. The search ends when it gives none and none is under way.
  virtual std::vector<Point> propose(std::size_t count) = 0;
  /// A point's microseconds, or none if it failed. It also hears of points that it did not propose: the
  /// default config, and those of a record that is being extended.
  virtual void observe(const Point& point, std::optional<double> time) = 0;
};

}  // namespace hone
