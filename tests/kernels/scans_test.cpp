#include "kernels/suite.h"

namespace hone::testing {
namespace {

template <class T>
std::vector<T> scanned(std::vector<T> values, std::size_t run_size) {
  for (const auto part : runs_of(values, run_size)) std::partial_sum(part.begin(), part.end(), part.begin());
  return values;
}

KERNEL_TEST("Hillis-Steele scan") {
  const int n = 2500;
  const auto values = random_values<int>(n, -100, 100);
  const Kernel kernel = run.load("scans/hillis_steele");
  for (const int threads : {77, 512}) {
    auto out = run.zeros<int>(n);
    kernel.grid(ceil_div(n, threads)).block(threads).shared(8L * threads)(out, run.copy(values), n);
    run.expect(out, scanned(values, threads));
  }
}

KERNEL_TEST("Blelloch scan") {
  const int n = 20001, blocks = ceil_div(n, 512);
  std::vector<unsigned> values = random_values<unsigned>(n, 0, 1000);
  auto data = run.copy(values), totals = run.zeros<unsigned>(blocks), total = run.zeros<unsigned>(1);
  const Kernel scan = run.load("scans/blelloch").block(256);
  scan.grid(blocks)(data, totals, n);
  scan.grid(1)(totals, total, blocks);
  run.load("scans/blelloch", "add_offsets").grid(blocks).block(512)(data, totals, n);
  run.expect(total, {std::accumulate(values.begin(), values.end(), 0U)});
  std::vector<unsigned> expected(n);
  std::exclusive_scan(values.begin(), values.end(), expected.begin(), 0U);
  run.expect(data, expected);
}

KERNEL_TEST("scan by warps") {
  const int rows = 5, width = 1234;
  const auto values = random_values<int>(rows * width, -1e9, 2e9);
  auto out = run.zeros<std::int64_t>(rows * width);
  run.load("scans/by_warps").grid(rows).block(160)(out, run.copy(values), width);
  run.expect(out, scanned(std::vector<std::int64_t>(values.begin(), values.end()), width));
}

KERNEL_TEST("scan with decoupled look-back") {
  const int n = 100003, tiles = ceil_div(n, 512);
  const auto values = random_values<unsigned>(n, 0, 1000);
  auto out = run.zeros<unsigned>(n);
  auto slots = run.zeros<std::uint64_t>(tiles);
  auto next_tile = run.zeros<int>(1);
  run.load("scans/look_back").grid(tiles).block(128)(out, run.copy(values), slots, next_tile, n);
  run.expect(out, scanned(values, n));
}

KERNEL_TEST("compaction by ballot") {
  const int n = 3333, threads = 192, blocks = ceil_div(n, threads);
  std::vector<float> values = random_values<float>(n, -1, 1);
  auto kept = run.zeros<float>(n);
  auto counts = run.zeros<int>(blocks);
  run.load("scans/compact").grid(blocks).block(threads)(kept, counts, run.copy(values), n);
  std::vector<long> expected_counts;
  for (const auto block : runs_of(values, threads)) {
    const auto end = std::remove_if(block.begin(), block.end(), [](float value) { return value <= 0; });
    std::fill(end, block.end(), 0);
    expected_counts.push_back(end - block.begin());
  }
  run.expect(kept, values);
  run.expect(counts, expected_counts);
}

KERNEL_TEST("warp-synchronous scan") {
  const int n = 1000;
  const auto values = random_values<int>(n, -100, 100);
  auto data = run.copy(values);
  run.load("scans/lockstep").grid(4).block(256).shared(1024)(data, n);
  run.expect(data, scanned(values, 256));
}

KERNEL_TEST("chained scan") {
  const int n = 30001, blocks = ceil_div(n, 64);
  const auto values = random_values<int>(n, -100, 100);
  auto out = run.zeros<int>(n), carries = run.zeros<int>(blocks), ready = run.zeros<int>(blocks);
  run.load("scans/chained").grid(blocks).block(64)(out, carries, ready, run.copy(values), n);
  run.expect(out, scanned(values, n));
}

}  // namespace
}  // namespace hone::testing
