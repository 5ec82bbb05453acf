#include "kernels/suite.h"

namespace hone::testing {
namespace {

template <class T>
double sum_of(const T& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

KERNEL_TEST("interleaved tree") {
  const int n = 5003;
  std::vector<int> values = random_values<int>(n, -1000, 1000);
  const Kernel kernel = run.load("reductions/interleaved");
  for (const int threads : {1, 100, 256, 1024}) {
    auto sums = run.zeros<int>(ceil_div(n, threads));
    kernel.grid(ceil_div(n, threads)).block(threads).shared(4L * threads)(sums, run.copy(values), n);
    std::vector<double> expected;
    for (const auto block : runs_of(values, threads)) expected.push_back(sum_of(block));
    run.expect(sums, expected);
  }
}

KERNEL_TEST("warp-synchronous tree") {
  const int n = 20011, blocks = 7;
  const auto values = random_values<float>(n, 0, 1);
  auto sums = run.zeros<float>(blocks);
  run.load("reductions/warp_synchronous").grid(blocks).block(256)(sums, run.copy(values), n);
  std::vector<double> expected(blocks);
  for (int i = 0; i < n; ++i) expected[i / 512 % blocks] += values[i];
  run.expect(sums, expected, 1e-5);
}

KERNEL_TEST("shuffle reduction") {
  const int n = 30011;
  const auto floats = random_values<float>(n, 0, 1);
  const auto integers = random_values<int>(n, -1000, 1000);
  const Kernel kernel = run.load("reductions/shuffle").grid(11);
  for (const int threads : {32, 224, 1024}) {
    auto float_sum = run.zeros<float>(1);
    kernel.block(threads)(float_sum, run.copy(floats), n);
    run.expect(float_sum, std::vector{sum_of(floats)}, 1e-5);
    auto integer_sum = run.zeros<int>(1);
    kernel.block(threads)(integer_sum, run.copy(integers), n);
    run.expect(integer_sum, std::vector{sum_of(integers)});
  }
}

KERNEL_TEST("last block reduces") {
  const Kernel kernel = run.load("reductions/last_block").block(128);
  for (const int n : {40009, 77, 1000}) {
    const auto values = random_values<float>(n, 0, 1);
    auto sum = run.zeros<float>(1), scratch = run.zeros<float>(ceil_div(n, 128));
    kernel.grid(ceil_div(n, 128))(sum, scratch, run.copy(values), n);
    run.expect(sum, std::vector{sum_of(values)}, 1e-5);
  }
}

KERNEL_TEST("reduction with cooperative groups") {
  const int n = 10007;
  const auto values = random_values<int>(n, -1000, 1000);
  auto sums = run.zeros<int>(3);
  run.load("reductions/with_groups").grid(9).block(128).shared(512)(sums, run.copy(values), n);
  run.expect(sums, std::vector(3, sum_of(values)));
}

KERNEL_TEST("argmax") {
  const int rows = 37;
  const Kernel kernel = run.load("reductions/argmax").grid(ceil_div(rows, 4)).block(32, 4);
  for (const int columns : {1, 21, 333}) {
    auto matrix = random_values<double>(rows * columns, 0, 50);
    for (double& value : matrix) value = std::floor(value);
    auto where = run.copy(std::vector(rows, -1));
    kernel(where, run.copy(matrix), rows, columns);
    std::vector<long> expected;
    for (const auto row : runs_of(matrix, columns))
      expected.push_back(std::ranges::max_element(row) - row.begin());
    run.expect(where, expected);
  }
}

KERNEL_TEST("warp reductions with partial masks") {
  const int n = 3001;
  auto values = random_values<int>(n, -100000, 100000);
  auto out = run.zeros<int>(3);
  run.load("reductions/extremes").grid(ceil_div(n, 128)).block(128)(out, run.copy(values), n);
  std::erase_if(values, [](int value) { return value % 2 == 0; });
  run.expect(out, {std::ranges::min(values), std::ranges::max(values), static_cast<int>(sum_of(values))});
}

KERNEL_TEST("dot product") {
  const int n = 9001;
  const auto a = random_values<double>(n, -1, 1), b = random_values<double>(n, -1, 1, 2);
  auto product = run.zeros<double>(1);
  run.load("reductions/dot").grid(13).block(96)(product, run.copy(a), run.copy(b), n);
  run.expect(product, {std::inner_product(a.begin(), a.end(), b.begin(), 0.0)}, 1e-12);
}

}  // namespace
}  // namespace hone::testing
