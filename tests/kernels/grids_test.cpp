#include "kernels/suite.h"

namespace hone::testing {
namespace {

KERNEL_TEST("2-D stencil") {
  const int width = 75, height = 41;
  const auto u = random_values<float>(width * height, 0, 1);
  const auto at = [&](int x, int y) {
    return u[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
  };
  std::vector<float> expected;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x)
      expected.push_back(0.2F * (at(x, y) + at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)));
  }
  const Kernel kernel = run.load("grids/heat");
  for (const auto& [x, y] : {std::pair{16, 16}, {32, 3}, {13, 7}, {1, 40}}) {
    auto next = run.zeros<float>(width * height);
    kernel.grid(ceil_div(width, x), ceil_div(height, y))
        .block(x, y)
        .shared(4L * (x + 2) * (y + 2))(next, run.copy(u), width, height, 0.2F);
    run.expect(next, expected, 1e-6);
  }
}

KERNEL_TEST("3-D stencil") {
  const struct {
    int x, y, z;
  } size{33, 17, 9};
  const int plane = size.x * size.y, n = plane * size.z;
  const auto in = random_values<double>(n, -1, 1);
  auto out = run.zeros<double>(n);
  run.load("grids/laplacian").grid(3, 3).block(16, 8)(out, run.copy(in), size);
  std::vector<double> expected(n);
  for (int i = plane; i < n - plane; ++i) {
    const int x = i % size.x, y = i % plane / size.x;
    if (x == 0 || x == size.x - 1 || y == 0 || y == size.y - 1) continue;
    for (const int step : {1, size.x, plane}) expected[i] += in[i - step] + in[i + step] - 2 * in[i];
  }
  run.expect(out, expected, 1e-14);
}

KERNEL_TEST("3-D blocks of odd shapes") {
  const int nx = 23, ny = 11, nz = 17;
  const auto volume = random_values<std::int16_t>(nx * ny * nz, -30000, 30000);
  const Kernel kernel = run.load("grids/pooling");
  for (const auto& [x, y, z] : {std::array{5, 3, 7}, {8, 8, 8}, {16, 1, 3}, {1, 1, 64}, {32, 2, 2}}) {
    const int wide = ceil_div(nx, x), high = ceil_div(ny, y), deep = ceil_div(nz, z);
    auto sums = run.zeros<int>(wide * high * deep);
    kernel.grid(wide, high, deep).block(x, y, z)(sums, run.copy(volume), nx, ny, nz);
    std::vector<int> expected(sums.size());
    for (int i = 0; i < nx * ny * nz; ++i)
      expected[(i / nx / ny / z * high + i / nx % ny / y) * wide + i % nx / x] += volume[i];
    run.expect(sums, expected);
  }
}

KERNEL_TEST("separable convolution") {
  const int width = 77, height = 29;
  const auto image = random_values<std::uint8_t>(width * height, 0, 256);
  auto out = run.zeros<std::uint8_t>(width * height);
  run.load("grids/blur").grid(3, 4).block(32, 8)(out, run.copy(image), width, height);
  const std::array weights{1, 4, 6, 4, 1};
  std::vector<int> expected;
  for (int i = 0; i < width * height; ++i) {
    int sum = 128;
    for (int k = 0; k < 25; ++k) {
      const int x = i % width + k % 5 - 2, y = i / width + k / 5 - 2;
      if (x >= 0 && x < width && y >= 0 && y < height)
        sum += weights[k % 5] * weights[k / 5] * image[y * width + x];
    }
    expected.push_back(sum / 256);
  }
  run.expect(out, expected);
}

KERNEL_TEST("Mandelbrot") {
  const int width = 90, height = 61, limit = 200;
  auto dwell = run.zeros<int>(width * height);
  run.load("grids/mandelbrot").grid(6, 4).block(16, 16)(dwell, width, height, limit);
  std::vector<int> expected;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const float left = static_cast<float>(x) / 32 - 2, top = static_cast<float>(y) / 32 - 1;
      int count = 0;
      for (float re = left, im = top; count < limit && re * re + im * im <= 4; ++count)
        std::tie(re, im) = std::pair(re * re - im * im + left, 2 * re * im + top);
      expected.push_back(count);
    }
  }
  run.expect(dwell, expected);
}

KERNEL_TEST("wavefront") {
  const int pairs = 4, m = 63, n = 90;
  const auto a = random_values<std::uint8_t>(pairs * m, 0, 4),
             b = random_values<std::uint8_t>(pairs * n, 0, 4, 2);
  auto distances = run.zeros<int>(pairs);
  run.load("grids/edit_distance")
      .grid(pairs)
      .block(m + 1)
      .shared(12 * (m + 1) + n)(distances, run.copy(a), run.copy(b), m, n);
  std::vector<int> expected;
  for (int pair = 0; pair < pairs; ++pair) {
    std::vector<int> row(n + 1);
    std::iota(row.begin(), row.end(), 0);
    for (int i = 0; i < m; ++i) {
      const std::vector<int> above = row;
      ++row[0];
      for (int j = 0; j < n; ++j)
        row[j + 1] =
            std::min({row[j] + 1, above[j + 1] + 1, above[j] + (a[pair * m + i] != b[pair * n + j])});
    }
    expected.push_back(row[n]);
  }
  run.expect(distances, expected);
}

}  // namespace
}  // namespace hone::testing
