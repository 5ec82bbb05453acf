// Matmul and attention at seeded random shapes and strides. Each case is tuned, so every eligible config
// runs.
#include <fmt/ranges.h>

#include <cmath>
#include <numbers>
#include <random>

#include "tile/tiles.h"

namespace hone::testing {
namespace {

struct Examples : Fixture {
  int pick(std::initializer_list<int> choices) { return choices.begin()[generator() % choices.size()]; }
  int gap_of(std::initializer_list<int> choices) { return gaps ? pick(choices) : 0; }
  int up_to(int most) { return static_cast<int>(generator() % most) + 1; }

  Kernel example(const std::string& name) const {
    const Kernel kernel = engine.load(HONE_SOURCE_DIR "/examples/" + name + "/" + name + ".cu", name);
    return pinned ? kernel.with(*pinned) : kernel;
  }

  /// No config may be wrong or fail to compile.
  void check_trials(const Plan& plan) {
    for (const Trial& trial : plan.trials()) {
      if (trial.status == Trial::Status::ok) ranked.push_back(trial.config);
      const bool is_fine = trial.status == Trial::Status::ok || trial.status == Trial::Status::does_not_fit;
      CHECK_MESSAGE(is_fine, to_string(trial.config), ": ", trial.detail);
    }
  }

  /// Rows with `gap` elements after each.
  template <class T>
  struct Array {
    Array(Examples& dice, std::vector<std::int64_t> extents, int gap, float unit)
        : shape(std::move(extents)), strides(shape.size(), 1) {
      for (std::size_t axis = shape.size() - 1; axis > 0; --axis)
        strides[axis - 1] = axis + 1 == shape.size() ? shape[axis] + gap : strides[axis] * shape[axis];
      host.resize(strides[0] * shape[0] + 1);
      for (T& value : host) value = T(unit * static_cast<float>(dice.up_to(5) - 3));
      buffer = Buffer<T>(device(), host);
    }
    Tensor view() { return {buffer.data(), shape, strides, device()}; }
    double at(std::int64_t row, std::int64_t column) const {
      return static_cast<float>(host[row * strides[shape.size() - 2] + column]);
    }

    std::vector<std::int64_t> shape, strides;
    std::vector<T> host;
    Buffer<T> buffer;
  };

  /// Its values are small integers, so every order of summing gives the same.
  template <class Out, class T>
  void matmul(int m, int n, int k, bool tf32 = false) {
    const int gap = gap_of({0, 0, 16, 1});
    INFO(m, " x ", n, " x ", k, " of ", to_string(dtype_of<T>), ", gap ", gap);
    Array<T> a(*this, {m, k}, gap, 1), b(*this, {n, k}, gap, 1);
    Array<Out> c(*this, {m, n}, gap_of({0, 8, 3}), 1);
    Array<float> bias(*this, {1, n}, 0, 1);
    const Kernel kernel = example("matmul").with("activation", "relu").with("tf32", tf32);
    kernel(c.view(), a.view(), b.view(), bias.view());
    check_trials(kernel.prepare(c.view(), a.view(), b.view(), bias.view()));
    c.host = c.buffer.to_vector();
    int wrong = 0;
    for (int i = 0; i < m * n; i += 1 + m * n / 5000) {
      double sum = bias.at(0, i % n);
      for (int j = 0; j < k; ++j) sum += a.at(i / n, j) * b.at(i % n, j);
      wrong += c.at(i / n, i % n) != static_cast<float>(Out(std::max(sum, 0.0))) ? 1 : 0;
    }
    CHECK(wrong == 0);
  }

  template <class T>
  void attention(int queries, int keys, int dim, bool causal) {
    const int batch = up_to(2), key_heads = up_to(2), group = pick({1, 3, 8}), heads = key_heads * group,
              gap = gap_of({0, 0, 8, 1});
    INFO(fmt::format("{} x {}/{} x {}/{} x {} of {}, gap {}, causal {}", batch, heads, key_heads, queries,
                     keys, dim, to_string(dtype_of<T>), gap, causal));
    Array<T> q(*this, {batch, heads, queries, dim}, gap, 1), o(*this, {batch, heads, queries, dim}, gap, 1);
    Array<T> k(*this, {batch, key_heads, keys, dim}, gap, 0.5),
        v(*this, {batch, key_heads, keys, dim}, gap, 1);
    const Kernel kernel = example("attention").with("causal", causal);
    kernel(o.view(), q.view(), k.view(), v.view());
    check_trials(kernel.prepare(o.view(), q.view(), k.view(), v.view()));
    o.host = o.buffer.to_vector();
    int wrong = 0;
    const int rows = batch * heads * queries;
    for (int row = rows - 1; row >= 0; row -= 1 + rows / 40) {
      const int first = row / queries / group * keys,
                seen = causal ? std::min(keys, row % queries + 1) : keys;
      std::vector<double> sums(dim);
      double total = 0;
      for (int key = first; key < first + seen; ++key) {
        double score = 0;
        for (int i = 0; i < dim; ++i) score += q.at(row, i) * k.at(key, i);
        const double weight = std::exp(score / std::sqrt(dim));
        total += weight;
        for (int i = 0; i < dim; ++i) sums[i] += weight * v.at(key, i);
      }
      for (int i = 0; i < dim; ++i) wrong += std::abs(o.at(row, i) - sums[i] / total) < 0.02 ? 0 : 1;
    }
    CHECK(wrong == 0);
  }

  /// Runs `other_sizes` under a few of the configs that the tunings so far have ranked.
  void with_pinned(const std::function<void()>& other_sizes) {
    REQUIRE(ranked.size() > 1);
    std::vector<Config> some;
    std::ranges::sample(ranked, std::back_inserter(some), is_gpu ? 6 : 2, generator);
    for (const Config& config : some) {
      INFO(to_string(config));
      pinned = config;
      other_sizes();
    }
  }

  /// Rows with gaps may rule out TMA, and so a pinned config.
  bool gaps = true;
  std::vector<Config> ranked;
  std::optional<Config> pinned;
  std::mt19937 generator;  // NOLINT(bugprone-random-generator-seed): the same cases in each run.
  const bool is_gpu = device_under_test() == "cuda";
};

TEST_CASE_FIXTURE(Tiles, "the default matmul has one height on Hopper, and few elsewhere") {
  Buffer<bf16> a(device(), 64000), b(device(), 8192), c(device(), 128000);
  const Kernel matmul =
      engine.load(HONE_SOURCE_DIR "/examples/matmul/matmul.cu", "matmul").with(TuneMode::off);
  const auto compiles_after = [&](std::initializer_list<std::int64_t> batches) {
    for (const std::int64_t m : batches) {
      matmul.prepare(Tensor(c.data(), {m, 128}, device()), Tensor(a.data(), {m, 64}, device()),
                     b.view({128, 64}));
    }
    return engine.stats().compiles;
  };
  const unsigned more = capability() == 90 ? 0 : 1;
  const auto at_first = compiles_after({3});
  CHECK(compiles_after({5, 130, 141, 1000}) == at_first + more);
}

TEST_CASE_FIXTURE(Tiles, "a fitted matmul takes an empty batch, however wide") {
  Buffer<bf16> a(device(), 8), b(device(), 320000), c(device(), 8);
  const Kernel any = engine.load(HONE_SOURCE_DIR "/examples/matmul/matmul.cu", "matmul").with(TuneMode::off);
  // Elsewhere the default is fitted.
  const Kernel matmul = capability() == 90 ? any.with(Config{{"GRAIN", 8}}) : any;
  CHECK_NOTHROW(
      matmul(Tensor(c.data(), {0, 40000}, device()), Tensor(a.data(), {0, 8}, device()), b.view({40000, 8})));
}

TEST_SUITE_BEGIN("examples" * doctest::skip(!kernels_run()));

TEST_CASE_FIXTURE(Examples, "matmul of few rows") {
  matmul<bf16, bf16>(5, 70, 0);
  for (int i = 0; i < (is_gpu ? 4 : 1); ++i)
    matmul<bf16, bf16>(up_to(is_gpu ? 40 : 8), up_to(is_gpu ? 900 : 60), 8 * (200 + up_to(1000)));
  gaps = false;
  with_pinned([&] {
    matmul<bf16, bf16>(300, 72, 24);
    matmul<bf16, bf16>(1, 72, 24);
  });
}

TEST_CASE_FIXTURE(Examples, "matmul of many rows" * doctest::skip(device_under_test() != "cuda")) {
  matmul<f16, f16>(128 + up_to(300), 8 * up_to(600), 8 * up_to(600));
  matmul<f16, f16>(2000 + up_to(1000), 3000 + up_to(1000), 8 * up_to(40));
}

TEST_CASE_FIXTURE(Examples, "matmul of other dtypes" * doctest::skip(device_under_test() != "cuda")) {
  matmul<float, f8e4m3fn>(1000 + up_to(1000), 4 * (600 + up_to(300)), 16 * up_to(100));
  matmul<float, float>(up_to(30), up_to(300), 4 * up_to(1000), true);
  matmul<bf16, float>(up_to(100), up_to(300), up_to(1000));
}

TEST_CASE_FIXTURE(Examples, "attention of few queries") {
  attention<bf16>(3, 150, 32, true);
  if (!is_gpu) return;
  attention<f16>(up_to(20), 3000 + up_to(9000), 160, false);
  attention<bf16>(90, 400 + up_to(500), 224, true);
}

TEST_CASE_FIXTURE(Examples, "a pinned attention serves any length") {
  gaps = false;
  attention<bf16>(1, is_gpu ? 4096 : 512, 32, false);
  with_pinned([&] {
    attention<bf16>(1, 1, 32, false);
    attention<bf16>(70, 20, 32, false);
  });
}

TEST_CASE_FIXTURE(Examples, "the examples name what is wrong with their arguments") {
  Buffer<f16> x(device(), 4096), y(device(), 4096), z(device(), 64);
  const Kernel matmul = example("matmul"), attention = example("attention");
  const Tensor a = x.view({64, 64}), c = y.view({64, 64});
  CHECK_ERROR(ArgumentError, matmul(a, a, c), "'c' to share no memory with 'a'");
  CHECK_ERROR(ArgumentError, matmul(c, a, x.view({32, 128})), "b [n, k]", "b.shape[1] = 128");
  CHECK_ERROR(ArgumentError, matmul(c, a, a, z.view({64, 1})), "bias must be [n]");
  CHECK_ERROR(ArgumentError, matmul.with("activation", "tanh")(c, a, a), "relu, gelu or silu");
  const Tensor q = x.view({1, 4, 32, 32}), o = y.view({1, 4, 32, 32}), many = x.view({1, 8, 16, 32});
  CHECK_ERROR(ArgumentError, attention(o, q, o, q), "'o' to share no memory with 'k'");
  CHECK_ERROR(ArgumentError, attention(o, q, many, many), "must divide those of q", "k.shape[1] = 8");
}

TEST_CASE_FIXTURE(Examples, "an activation is accurate in its tail too") {
  constexpr int count = 64;
  std::vector<float> sums(count);
  for (int i = 0; i < count; ++i) sums[i] = static_cast<float>(i - 40) / 4;
  const Buffer<float> bias(device(), sums);
  const Buffer<bf16> zeros(device(), std::size_t{count} * 8);
  Buffer<bf16> c(device(), count);
  for (const bool is_gelu : {false, true}) {
    example("matmul")
        .with(TuneMode::off)
        .with("activation", is_gelu ? "gelu" : "silu")(
            c.view({1, count}), Tensor(zeros.data(), {1, 8}, device()), zeros.view({count, 8}), bias);
    const std::vector<bf16> results = c.to_vector();
    for (int i = 0; i < count; ++i) {
      const double x = sums[i],
                   y = is_gelu ? std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x) : x;
      const double expected = x / (1 + std::exp(-y));
      CHECK_MESSAGE(std::abs(static_cast<float>(results[i]) - expected) <= std::abs(expected) / 200 + 1e-30,
                    x);
    }
  }
}

TEST_CASE_FIXTURE(Examples, "attention of many queries" * doctest::skip(device_under_test() != "cuda")) {
  attention<f16>(1500 + up_to(1500), 700 + up_to(100), 160, true);
  attention<bf16>(200 + up_to(300), 1, 32, false);
  attention<float>(up_to(300), up_to(300), 224, true);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::testing
