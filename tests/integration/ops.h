// Kernels and an op for the tests of ops.
#pragma once

#include "integration/rivals.h"

namespace hone::testing {

/// y[i] += AMOUNT * x[i]. The first is slow, so that any rival wins.
inline const Source adders{"adders.cu", dawdle + R"(
#pragma hone grid ceil_div(n, 64)
#pragma hone block 64
__global__ void slow(int* y, const int* x, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i == 0) dawdle();
  if (i < n) y[i] += x[i];
}

#pragma hone tune BLOCK = 32, 64, 128
#pragma hone option AMOUNT = 1
#pragma hone grid ceil_div(n, BLOCK)
#pragma hone block BLOCK
template <int BLOCK, int AMOUNT> __global__ void add(int* y, const int* x, int n) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] += AMOUNT * x[i];
})"};

/// y += x: WAY 0 with `slow`, and WAY 1 with `first` into zeroed scratch and then `second`.
inline Kernel two_ways(const Engine& engine, const Kernel& first, const Kernel& second,
                       std::vector<std::string> directives = {"tune WAY = 0, 1"}) {
  directives.emplace_back("readonly x");
  return engine.op(
      "sum(y, x, n)", directives,
      [=, slow = engine.load(adders, "slow")](Run& run, const Tensor& y, const Tensor& x, int n) {
        if (run["WAY"] == 0) return run.launch(slow, y, x, n);
        const Tensor copy = run.scratch<int>({n});
        run.zero(copy);
        run.launch(first, copy, x, n);
        run.launch(second, y, copy, n);
      });
}

struct Ops : Fixture {
  Kernel adder(std::vector<std::string> directives = {}) const {
    return engine.load(adders, "add", {.directives = std::move(directives)});
  }
  /// Whether x has been added to each element of y so often.
  bool was_added(int times) const {
    return std::ranges::equal(y.to_vector(), x.to_vector(), {}, {}, [=](int value) { return times * value; });
  }

  Kernel add = adder();
  Buffer<int> y = filled(100, 0);
  const Buffer<int> x = counting<int>(100);
};

inline const Trial& trial_of(const Plan& plan, int way) {
  const auto trial = std::ranges::find(plan.trials(), Config{{"WAY", way}}, &Trial::config);
  REQUIRE(trial != plan.trials().end());
  return *trial;
}

}  // namespace hone::testing
