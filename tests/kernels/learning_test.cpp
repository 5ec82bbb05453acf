#include "kernels/suite.h"

namespace hone::testing {
namespace {

std::vector<double> softmax_of(std::vector<double> values) {
  double sum = 0;
  for (double& value : values) sum += value = std::exp(value);
  for (double& value : values) value /= sum;
  return values;
}

KERNEL_TEST("softmax") {
  const int rows = 7;
  const Kernel kernel = run.load("learning/softmax").grid(rows);
  for (const auto& [length, threads] : {std::pair{19, 32}, {50, 128}, {777, 256}}) {
    auto logits = random_values<float>(rows * length, -10, 10);
    auto probabilities = run.zeros<float>(rows * length);
    kernel.block(threads)(probabilities, run.copy(logits), length);
    std::vector<double> expected;
    for (const auto row : runs_of(logits, length))
      std::ranges::copy(softmax_of({row.begin(), row.end()}), std::back_inserter(expected));
    run.expect(probabilities, expected, 1e-6);
  }
}

KERNEL_TEST("layer norm with half2") {
  const int rows = 5, hidden = 602;
  auto input = random_values<f16>(rows * hidden, -2, 3);
  const auto gamma = random_values<f16>(hidden, 0.5, 1, 2), beta = random_values<f16>(hidden, -1, 1, 3);
  auto output = run.zeros<f16>(rows * hidden);
  run.load("learning/layer_norm")
      .grid(rows)
      .block(128)(output, run.copy(input), run.copy(gamma), run.copy(beta), hidden);
  std::vector<double> expected;
  for (const auto row : runs_of(input, hidden)) {
    const double mean = std::accumulate(row.begin(), row.end(), 0.0) / hidden;
    double variance = 0;
    for (const f16 x : row) variance += (x - mean) * (x - mean) / hidden;
    for (int i = 0; i < hidden; ++i)
      expected.push_back((row[i] - mean) / std::sqrt(variance + 1e-5) * gamma[i] + beta[i]);
  }
  run.expect(output, expected, 2e-3);
}

KERNEL_TEST("quantizing bfloat16") {
  const int groups = 45;
  auto x = random_values<bf16>(groups * 64, -3, 3);
  auto bytes = run.zeros<std::int8_t>(groups * 64);
  auto scales = run.zeros<float>(groups);
  run.load("learning/quantize")
      .grid(ceil_div(groups * 8, 128))
      .block(128)(bytes, scales, run.copy(x), groups);
  std::vector<float> expected_bytes, expected_scales;
  for (const auto group : runs_of(x, 64)) {
    float peak = 0;
    for (const float value : group) peak = std::max(peak, std::abs(value));
    expected_scales.push_back(peak / 127);
    for (const float value : group) expected_bytes.push_back(std::nearbyint(value / expected_scales.back()));
  }
  run.expect(bytes, expected_bytes);
  run.expect(scales, expected_scales);
}

KERNEL_TEST("causal attention") {
  const int heads = 2, length = 75, depth = 16, n = heads * length * depth;
  const auto q = random_values<float>(n, -2, 2), k = random_values<float>(n, -2, 2, 2),
             v = random_values<float>(n, -1, 1, 3);
  auto out = run.zeros<float>(n);
  run.load("learning/attention")
      .grid(3, heads)
      .block(32)(out, run.copy(q), run.copy(k), run.copy(v), length, 0.25F);
  std::vector<double> expected(n);
  for (int row = 0; row < heads * length; ++row) {
    const int first = row / length * length;
    std::vector<double> scores(row - first + 1);
    for (int key = first; key <= row; ++key) {
      for (int i = 0; i < depth; ++i) scores[key - first] += 0.25 * q[row * depth + i] * k[key * depth + i];
    }
    const std::vector<double> weights = softmax_of(scores);
    for (int key = first; key <= row; ++key) {
      for (int i = 0; i < depth; ++i) expected[row * depth + i] += weights[key - first] * v[key * depth + i];
    }
  }
  run.expect(out, expected, 1e-5);
}

KERNEL_TEST("k-means") {
  const int n = 1001, k = 6, blocks = ceil_div(n, 128);
  auto points = random_values<float>(2 * n, 0, 1), centres = random_values<float>(2 * k, 0, 1, 2);
  std::vector<std::int8_t> nearest;
  std::vector<double> expected(3UL * k);
  const auto pairs = runs_of(centres, 2);
  for (const auto p : runs_of(points, 2)) {
    const auto distance = [&](auto centre) { return std::hypot(p[0] - centre[0], p[1] - centre[1]); };
    const auto label = std::ranges::min_element(pairs, {}, distance) - pairs.begin();
    nearest.push_back(static_cast<std::int8_t>(label));
    for (int i = 0; i < 3; ++i) expected[3 * label + i] += i < 2 ? p[i] : 1;
  }
  std::vector<std::int8_t> before = nearest;
  before[300] = before[1000] = -1;
  auto labels = run.copy(before);
  auto sums = run.zeros<float>(3 * k);
  auto moved = run.zeros<int>(blocks);
  run.load("learning/k_means")
      .grid(blocks)
      .block(128)(sums, moved, labels, run.copy(points), run.copy(centres), n);
  run.expect(labels, nearest);
  run.expect(sums, expected, 1e-5);
  run.expect(moved, {0, 0, 1, 0, 0, 0, 0, 1});
}

}  // namespace
}  // namespace hone::testing
