#include "kernels/suite.h"

namespace hone::testing {
namespace {

template <class T>
std::vector<T> sorted(std::vector<T> values, std::size_t run_size) {
  for (const auto part : runs_of(values, run_size)) std::ranges::sort(part);
  return values;
}

KERNEL_TEST("bitonic sort") {
  const int n = 1900;
  const auto values = random_values<int>(n, -1e9, 1e9);
  auto keys = run.copy(values);
  run.load("sorting/bitonic").grid(4).block(512)(keys, n);
  run.expect(keys, sorted(values, 512));
}

KERNEL_TEST("radix sort") {
  const int n = 3001, blocks = ceil_div(n, 128);
  const auto values = random_values<unsigned>(n, 0, 1 << 16);
  auto keys = run.copy(values), spare = run.zeros<unsigned>(n);
  auto counts = run.zeros<unsigned>(16 * blocks), total = run.zeros<unsigned>(1);
  const Kernel count = run.load("sorting/radix", "count_digits").grid(blocks).block(128);
  const Kernel scan = run.load("scans/blelloch").grid(1).block(256);
  const Kernel scatter = run.load("sorting/radix", "scatter").grid(blocks).block(128);
  for (int shift = 0; shift < 16; shift += 4) {
    count(counts, keys, n, shift);
    scan(counts, total, 16 * blocks);
    scatter(spare, keys, counts, n, shift);
    std::swap(keys, spare);
  }
  run.expect(keys, sorted(values, n));
}

KERNEL_TEST("odd-even sort") {
  const int rows = 5, length = 127;
  const auto values = random_values<float>(rows * length, -1, 1);
  auto keys = run.copy(values);
  run.load("sorting/odd_even").grid(rows).block(64)(keys, length);
  run.expect(keys, sorted(values, length));
}

KERNEL_TEST("top-k") {
  const int rows = 6, length = 1001, k = 5;
  const auto scores = random_values<float>(rows * length, -1, 1);
  auto best = run.zeros<float>(rows * k);
  run.load("sorting/top_k").grid(rows).block(64)(best, run.copy(scores), length);
  std::vector<float> ranked = sorted(scores, length), expected;
  for (const auto row : runs_of(ranked, length))
    expected.insert(expected.end(), row.rbegin(), row.rbegin() + k);
  run.expect(best, expected);
}

KERNEL_TEST("merge sort in 94 KiB of shared memory") {
  const int n = 12001;
  const auto values = random_values<int>(n, 0, 5000);
  auto keys = run.copy(values);
  run.load("sorting/merge").grid(1).block(1024).shared(8L * n)(keys, n);
  run.expect(keys, sorted(values, n));
}

}  // namespace
}  // namespace hone::testing
