// Faults that leave no trace in the results on typical data: a skipped end of a maximum, and a far stray
// write.
#include <cmath>
#include <random>

#include "integration/rivals.h"

namespace hone::testing {
namespace {

constexpr int count = 1000;

/// Both signs, with no extreme near an end.
template <class T>
Buffer<T> typical() {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<T> values(count);
  for (T& value : values) value = T(std::uniform_real_distribution<float>(-500, 500)(random));
  values[300] = T(1000.0F);
  values[600] = T(-900.0F);
  return {device(), values};
}

/// `best` is the index of the element that `better` prefers, among those from `first` up to `end`.
std::string search(const std::string& better, const std::string& first, const std::string& end) {
  return "int best = " + first + "; for (int i = " + first + "; i < " + end +
         "; ++i) { float a = float(x[i]), b = float(x[best]); if (" + better + ") best = i; }";
}

TEST_SUITE_BEGIN("extremes" * doctest::skip(!kernels_run()));

TEST_CASE_TEMPLATE("a maximum that skips an end of its input loses", T, float, bf16, int) {
  Fixture test;
  const Buffer<T> x = typical<T>();
  Buffer<T> y(device(), 1);
  const auto wins = [&](const std::string& better, const std::string& first, const std::string& end) {
    const std::string source = rivals("T* y, const T* x, int n", search(better, "0", "n") + "*y = x[best];",
                                      search(better, first, end) + "*y = x[best];");
    return fast_one_wins(test.load(source, {.directives = {"output y"}}), y, x, count);
  };
  CHECK(wins("a > b", "0", "n"));
  CHECK_FALSE(wins("a > b", "0", "n / 256 * 256"));
  CHECK_FALSE(wins("a < b", "0", "n - 1"));
  CHECK_FALSE(wins("a * a > b * b", "1", "n"));
}

TEST_CASE_FIXTURE(Fixture, "so does one whose result is an index, or scales another output") {
  const Buffer<float> x = typical<float>();
  const auto source = [](const std::string& parameters, const std::string& use) {
    return rivals(parameters, search("a > b", "0", "n") + use, search("a > b", "0", "n - 8") + use);
  };
  Buffer<int> index(device(), 1);
  CHECK_FALSE(fast_one_wins(load(source("int* y, const T* x, int n", "*y = best;")), index, x, count));
  Buffer<float> y(device(), count);
  const std::string scale = "for (int i = 0; i < n; ++i) y[i] = x[i] / x[best];";
  CHECK_FALSE(fast_one_wins(load(source("T* y, const T* x, int n", scale)), y, x, count));
}

TEST_CASE_FIXTURE(Fixture, "a config with right results loses for one write far from its memory") {
  const Buffer<float> x = typical<float>();
  Buffer<float> y(device(), count);
  const std::string copy = "for (int i = 0; i < n; ++i) y[i] = scratch[i] = x[i];";
  for (const std::string stray :
       {"y[n * 300]", "y[n * -300]", "y[n * 20000]", "scratch[n * 100]", "scratch[n * -100]"}) {
    CAPTURE(stray);
    const std::string source = rivals("T* y, const T* x, int n, T* scratch", copy, copy + stray + " = 0;");
    CHECK_FALSE(fast_one_wins(load(source, {.directives = {"scratch scratch[n]"}}), y, x, count));
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
