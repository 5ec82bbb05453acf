#include "kernels/suite.h"

namespace hone::testing {
namespace {

KERNEL_TEST("spin locks") {
  const int n = 1500;
  const auto values = random_values<int>(n, 0, 2e9);
  auto total = run.zeros<std::int64_t>(1);
  auto mutex = run.zeros<int>(1);
  run.load("control/spin_lock").grid(ceil_div(n, 64)).block(64)(total, mutex, run.copy(values), n);
  run.expect(total, {std::accumulate(values.begin(), values.end(), std::int64_t{0})});
}

KERNEL_TEST("returns before barriers") {
  const int n = 1100;
  const Kernel kernel = run.load("control/early_return");
  for (const int threads : {256, 99}) {
    auto values = random_values<int>(n, -1e6, 1e6);
    auto reversed = run.zeros<int>(n), maxima = run.zeros<int>(ceil_div(n, threads));
    kernel.grid(ceil_div(n, threads)).block(threads)(reversed, maxima, run.copy(values), n);
    std::vector<int> expected;
    for (const auto block : runs_of(values, threads)) {
      std::ranges::reverse(block);
      expected.push_back(std::ranges::max(block));
    }
    run.expect(reversed, values);
    run.expect(maxima, expected);
  }
}

KERNEL_TEST("a producer warp and a consumer warp") {
  const int blocks = 3, batches = 9, n = blocks * batches * 32;
  const auto values = random_values<int>(n, -1000, 1000);
  auto sums = run.zeros<int>(blocks * 32);
  run.load("control/producer").grid(blocks).block(64)(sums, run.copy(values), batches);
  std::vector<int> expected(sums.size());
  for (int i = 0; i < n; ++i) expected[i / (batches * 32) * 32 + 31 - i % 32] += values[i];
  run.expect(sums, expected);
}

KERNEL_TEST("persistent blocks") {
  const int rows = 60, threads = 48, limit = 140;
  auto verdicts = run.copy(std::vector(rows, -1)), queue = run.zeros<int>(1);
  run.load("control/persistent").grid(5).block(threads)(verdicts, queue, rows, limit);
  std::vector<int> expected(rows);
  for (int i = 0; i < rows * threads; ++i) {
    int steps = 0;
    for (std::int64_t x = i + 1; x != 1; ++steps) x = x % 2 == 1 ? 3 * x + 1 : x / 2;
    if (steps > limit) expected[i / threads] = 1;
  }
  run.expect(verdicts, expected);
}

KERNEL_TEST("breadth-first search with a grid barrier") {
  const int nodes = 3001, degree = 2;
  const auto edges = random_values<int>(nodes * degree, 0, nodes);
  auto depths = run.zeros<int>(nodes), queues = run.zeros<int>(2 * nodes), sizes = run.zeros<int>(nodes + 1);
  run.load("control/breadth_first", "", {"cooperative"})
      .grid(5)
      .block(64)(depths, queues, sizes, run.copy(edges), nodes, degree);
  std::vector<int> expected(nodes, -1), queue{0};
  expected[0] = 0;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    for (int edge = queue[i] * degree; edge < (queue[i] + 1) * degree; ++edge) {
      if (expected[edges[edge]] >= 0) continue;
      expected[edges[edge]] = expected[queue[i]] + 1;
      queue.push_back(edges[edge]);
    }
  }
  run.expect(depths, expected);
}

KERNEL_TEST("a grid barrier made of atomics") {
  const int blocks = 24, threads = 64, n = blocks * threads, steps = 5;
  auto values = random_values<unsigned>(n, 0, 1000);
  auto cells = run.copy(values);
  auto arrivals = run.zeros<int>(1);
  run.load("control/own_barrier", "", {"cooperative"}).grid(blocks).block(threads)(cells, arrivals, steps);
  for (int step = 0; step < steps; ++step) {
    const std::vector<unsigned> before = values;
    for (int i = 0; i < n; ++i) values[i] += before[(i + threads + 1) % n];
  }
  run.expect(cells, values);
}

KERNEL_TEST("tree traversal") {
  const int queries = 333, width = 40;
  const auto lows = random_values<int>(queries, -50, 1100);
  const Kernel kernel = run.load("control/traversal").grid(ceil_div(queries, 64)).block(64);
  for (const int size : {127, 1023}) {
    // The keys from 1 to `size`, level by level.
    std::vector<int> tree, expected(queries);
    for (int step = size + 1; step > 1; step /= 2) {
      for (int key = step / 2; key <= size; key += step) tree.push_back(key);
    }
    auto counts = run.copy(std::vector(queries, -1));
    kernel(counts, run.copy(tree), size, run.copy(lows), width, queries);
    for (int i = 0; i < queries; ++i)
      expected[i] = std::max(0, std::min(lows[i] + width, size) - std::max(lows[i], 1) + 1);
    run.expect(counts, expected);
  }
}

KERNEL_TEST("interpreter") {
  const int n = 700;
  const auto codes = random_values<std::uint8_t>(8 * n, 0, 256);
  const auto table = random_values<int>(256, -1e6, 1e6, 2);
  auto results = run.zeros<int>(n);
  run.load("control/interpreter").grid(6).block(128)(results, run.copy(codes), run.copy(table), nullptr, n);
  std::vector<int> expected;
  for (int i = 0; i < n; ++i) {
    int value = table[(i + 200) % 256];
    for (int pc = 0; pc < 8; ++pc) {
      const int code = codes[pc * n + i], kind = code % 8, operand = code / 8 - 16;
      if (kind == 0) value += operand;
      if (kind == 1 && operand != 0) value /= operand;
      if (kind == 2) value = operand != 0 ? value % operand : -value;
      if (kind == 3) value += table[(i + pc + 128) % 256];
      if (kind == 3 || kind == 4) value ^= code;
      if (kind == 5) value = operand % 2 == 0 ? std::max(value, operand) : std::min(value, operand);
      if (kind == 7) pc += code / 128;
      if (kind != 6) value += pc;
    }
    expected.push_back(value);
  }
  run.expect(results, expected);
}

}  // namespace
}  // namespace hone::testing
