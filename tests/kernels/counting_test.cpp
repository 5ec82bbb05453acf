#include "kernels/suite.h"

namespace hone::testing {
namespace {

template <class... More>
void check_histogram(Run& run, const Kernel& kernel, More... more) {
  const int n = 20003;
  auto keys = random_values<std::uint8_t>(n, 0, 256);
  // Neighbours often collide.
  for (int i = 0; i < n; i += 3) keys[i] %= 4;
  auto bins = run.zeros<unsigned>(256);
  kernel(bins, run.copy(keys), n, more...);
  std::vector<unsigned> expected(256);
  for (const std::uint8_t key : keys) ++expected[key];
  run.expect(bins, expected);
}

KERNEL_TEST("shared histogram") { check_histogram(run, run.load("counting/histogram").grid(6).block(192)); }

KERNEL_TEST("histogram by matching") {
  check_histogram(run, run.load("counting/matching").grid(5).block(128));
}

KERNEL_TEST("histogram in distributed shared memory") {
  if (!run.has_clusters()) return;
  check_histogram(run, run.load("counting/clustered", "", {"cluster 4"}).grid(12).block(96).shared(256), 64);
}

KERNEL_TEST("warp-aggregated atomics") {
  const int n = 4001;
  const auto values = random_values<int>(n, -1e6, 1e6);
  auto triples = run.zeros<int>(n), negatives = run.zeros<int>(n), lengths = run.zeros<int>(2);
  run.load("counting/aggregated")
      .grid(ceil_div(n, 256))
      .block(256)(triples, negatives, lengths, run.copy(values), n);
  const auto check_queue = [&](const Buffer<int>& buffer, bool (*belongs)(int)) {
    std::vector<int> queue = buffer.to_vector(), expected;
    std::ranges::copy_if(values, std::back_inserter(expected), belongs);
    queue.resize(expected.size());
    std::ranges::sort(queue);
    std::ranges::sort(expected);
    run.expect(queue, expected);
    return static_cast<int>(expected.size());
  };
  run.expect(lengths, {check_queue(triples, [](int value) { return value % 3 == 0; }),
                       check_queue(negatives, [](int value) { return value < 0; })});
}

KERNEL_TEST("hash table") {
  const int n = 5000, capacity = 1009, distinct = 900;
  const auto keys = random_values<unsigned>(n, 1, distinct);
  auto table = run.zeros<unsigned>(capacity), counts = run.zeros<unsigned>(capacity);
  run.load("counting/hash_table")
      .grid(ceil_div(n, 128))
      .block(128)(table, counts, capacity, run.copy(keys), n);
  const std::vector<unsigned> slot_keys = table.to_vector(), slot_counts = counts.to_vector();
  std::vector<unsigned> found(distinct), expected(distinct);
  for (int slot = 0; slot < capacity; ++slot) found.at(slot_keys[slot]) = slot_counts[slot];
  for (const unsigned key : keys) ++expected[key];
  run.expect(found, expected);
}

}  // namespace
}  // namespace hone::testing
