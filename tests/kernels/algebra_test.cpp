#include <complex>
#include <numbers>

#include "kernels/suite.h"

namespace hone::testing {
namespace {

KERNEL_TEST("transpose") {
  const int height = 70, width = 101;
  const auto matrix = random_values<float>(height * width, -1, 1);
  auto out = run.zeros<float>(height * width);
  run.load("algebra/transpose").grid(4, 3).block(32, 8)(out, run.copy(matrix), height, width);
  std::vector<float> expected(matrix.size());
  for (int i = 0; i < height * width; ++i) expected[i % width * height + i / width] = matrix[i];
  run.expect(out, expected);
}

void check_matmul(Run& run, const Kernel& kernel, int tile) {
  const int m = 70, n = 83, k = 45;
  const auto a = random_values<float>(m * k, -1, 1), b = random_values<float>(k * n, -1, 1, 2);
  auto c = run.zeros<float>(m * n);
  kernel.grid(ceil_div(n, tile), ceil_div(m, tile))(c, run.copy(a), run.copy(b), m, n, k);
  std::vector<double> expected(c.size());
  for (int i = 0; i < m * n; ++i) {
    for (int j = 0; j < k; ++j) expected[i] += a[i / n * k + j] * b[j * n + i % n];
  }
  run.expect(c, expected, 1e-5);
}

KERNEL_TEST("tiled matmul") { check_matmul(run, run.load("algebra/tiled_matmul").block(16, 16), 16); }

KERNEL_TEST("register-tiled matmul") {
  check_matmul(run, run.load("algebra/register_matmul").block(256), 64);
}

void check_spmv(Run& run, const Kernel& kernel) {
  const int rows = 301, width = 500;
  std::vector<int> starts{0};
  for (const int length : random_values<int>(rows, 0, 70)) starts.push_back(starts.back() + length);
  const auto columns = random_values<int>(starts.back(), 0, width, 2);
  const auto values = random_values<float>(starts.back(), -1, 1, 3),
             x = random_values<float>(width, -1, 1, 4);
  auto y = run.copy(std::vector(rows, 1.0F));
  kernel.grid(3).block(128)(y, run.copy(starts), run.copy(columns), run.copy(values), run.copy(x), rows);
  std::vector<double> expected(rows);
  for (int row = 0; row < rows; ++row) {
    for (int i = starts[row]; i < starts[row + 1]; ++i) expected[row] += values[i] * x[columns[i]];
  }
  run.expect(y, expected, 1e-5);
}

KERNEL_TEST("SpMV with a thread for each row") { check_spmv(run, run.load("algebra/spmv", "spmv_scalar")); }

KERNEL_TEST("SpMV with a warp, or part of one, for each row") {
  const Kernel kernel = run.load("algebra/spmv", "spmv_vector", {"option LANES = 32"});
  check_spmv(run, kernel);
  check_spmv(run, kernel.with("LANES", 4));
}

KERNEL_TEST("FFT") {
  const int bits = 7, n = 1 << bits, signals = 3;
  auto values = random_values<float>(2 * n * signals, -1, 1);
  auto data = run.copy(values);
  run.load("algebra/fft").grid(signals).block(n / 2).shared(8L * n)(data, bits);
  std::vector<double> expected;
  for (const auto signal : runs_of(values, 2UL * n)) {
    for (int k = 0; k < n; ++k) {
      std::complex<double> sum;
      for (int i = 0; i < 2 * n; i += 2)
        sum +=
            std::complex<double>(signal[i], signal[i + 1]) * std::polar(1.0, -std::numbers::pi * i * k / n);
      expected.insert(expected.end(), {sum.real(), sum.imag()});
    }
  }
  run.expect(data, expected, 1e-5);
}

KERNEL_TEST("n-body") {
  const int n = 300;
  auto bodies = random_values<float>(4 * n, 0, 1);
  auto accelerations = run.zeros<float>(3 * n);
  run.load("algebra/nbody").grid(3).block(128).shared(2048)(accelerations, run.copy(bodies), n);
  std::vector<double> expected;
  for (const auto own : runs_of(bodies, 4)) {
    std::array<double, 3> sum{};
    for (const auto other : runs_of(bodies, 4)) {
      const double distance = std::hypot(other[0] - own[0], other[1] - own[1], other[2] - own[2]);
      const double pull = other[3] * std::pow(distance * distance + 0.05, -1.5);
      for (int axis = 0; axis < 3; ++axis) sum[axis] += (other[axis] - own[axis]) * pull;
    }
    expected.insert(expected.end(), sum.begin(), sum.end());
  }
  run.expect(accelerations, expected, 2e-4);
}

KERNEL_TEST("Cholesky") {
  const int n = 12, count = 5;
  auto factors = random_values<double>(count * n * n, -1, 1);
  for (int i = 0; i < count * n * n; ++i) {
    const int row = i / n % n, column = i % n;
    if (column >= row) factors[i] = column == row ? factors[i] + 3 : 0;
  }
  std::vector<double> products(factors.size());
  for (int i = 0; i < count * n * n; ++i) {
    const int row = i / n, other = row / n * n + i % n;
    for (int k = 0; k < n; ++k) products[i] += factors[row * n + k] * factors[other * n + k];
  }
  auto matrices = run.copy(products);
  run.load("algebra/cholesky").grid(count).block(n, n)(matrices);
  run.expect(matrices, factors, 1e-12);
}

}  // namespace
}  // namespace hone::testing
