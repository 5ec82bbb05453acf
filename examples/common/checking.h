// What the examples of <hone/tile.cuh> share: random tensors, and checks against float64.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hone/hone.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace example {

inline hone::Device best_device() {
  return hone::cuda_device_count() > 0 ? hone::Device::cuda() : hone::Device::cpu();
}

/// A row-major tensor on the best device.
template <class T>
class Array {
 public:
  /// Its elements are normally distributed around 0, or all 0 if `spread` is.
  explicit Array(const hone::Dims& shape, double spread = 0) : shape_(shape) {
    static std::mt19937 generator;  // NOLINT(bugprone-random-generator-seed): the same data in each run.
    std::normal_distribution<double> normal;
    std::size_t size = 1;
    for (const std::int64_t extent : shape) size *= static_cast<std::size_t>(extent);
    std::vector<T> elements(size);
    if (spread != 0) std::ranges::generate(elements, [&] { return T(spread * normal(generator)); });
    buffer_ = hone::Buffer<T>(best_device(), elements);
  }

  hone::Tensor tensor() { return buffer_.view(shape_); }
  std::vector<double> values() const {
    const std::vector<T> elements = buffer_.to_vector();
    return {elements.begin(), elements.end()};
  }
  std::string describe() const {
    return fmt::format("{}[{}]", to_string(hone::dtype_of<T>), fmt::join(shape_, ","));
  }

 private:
  hone::Dims shape_;
  hone::Buffer<T> buffer_;
};

/// The most that rounding to `T` changes a number, relative to it.
template <class T>
constexpr double rounding = sizeof(T) == 4                    ? 0x1p-24
                            : std::is_same_v<T, hone::f16>    ? 0x1p-11
                            : std::is_same_v<T, hone::bf16>   ? 0x1p-8
                            : std::is_same_v<T, hone::f8e5m2> ? 0x1p-3
                                                              : 0x1p-4;

/// The largest difference, relative to the expected value plus the root mean square of all those. A NaN is an
/// infinite one.
inline double error_of(const std::vector<double>& results, const std::vector<double>& expected) {
  double squares = 0, worst = 0;
  for (const double value : expected) squares += value * value;
  const double typical = std::sqrt(squares / static_cast<double>(expected.size()));
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double error = std::abs(results[i] - expected[i]) / (std::abs(expected[i]) + typical);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

/// Prints a line for one case. It is right if the error is within the bound, and no config failed in tuning.
inline bool report(const std::string& what, double error, double bound, const hone::Plan& plan,
                   double microseconds) {
  bool is_right = error <= bound;
  fmt::print("{:<58} error {:.1e}{} {:>9.1f} us  {}\n", what, error, is_right ? "" : " TOO LARGE",
             microseconds, to_string(plan.config()));
  for (const hone::Trial& trial : plan.trials()) {
    if (trial.status == hone::Trial::Status::ok || trial.status == hone::Trial::Status::does_not_fit)
      continue;
    fmt::print("  {}: {}: {}\n", to_string(trial.config), to_string(trial.status), trial.detail);
    is_right = false;
  }
  return is_right;
}

/// Runs `kernel(output, arguments...)`, and reports how it compares with `expected`.
template <class T, class... Arguments>
bool check(const std::string& what, const std::vector<double>& expected, double bound,
           const hone::Kernel& kernel, Array<T>& output, const Arguments&... arguments) {
  kernel(output.tensor(), arguments...);
  return report(what, error_of(output.values(), expected), bound,
                kernel.prepare(output.tensor(), arguments...), kernel.measure(output.tensor(), arguments...));
}

/// The exit status of a program whose `cases(engine)` gives whether each was right.
template <class Cases>
int run(const Cases& cases) try {
  fmt::print("On {}, against float64:\n", to_string(best_device()));
  const std::vector<bool> verdicts = cases(hone::Engine());
  return std::ranges::count(verdicts, false) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

}  // namespace example
