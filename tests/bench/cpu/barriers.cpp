// Kernels with barriers beside their twins under PoCL. Neither side is tuned: both get one geometry.
#include <numeric>

#include "bench/cpu/pocl.h"
#include "bench/cpu/race.h"

namespace hone::bench {
namespace {

template <class Output, class Input>
struct Problem {
  int n;
  Dim3 grid;
  Dim3 block;
  std::vector<Input> input;
  std::vector<Output> expected;
  double tolerance = 0;
  /// Below this, errors count as absolute.
  double scale = 1;
};

template <class Output, class Input>
double compare(const std::string& name, const Problem<Output, Input>& problem) {
  const auto& [n, grid, block, input, expected, tolerance, scale] = problem;
  const Kernel kernel =
      Engine().load(source_path("barriers.cu"), name).grid(grid.x, grid.y).block(block.x, block.y);
  Buffer<Output> out(Device::cpu(), expected.size());
  const Buffer in(Device::cpu(), input);
  const auto ours = [&] { kernel(out, in, problem.n); };
  const PoclLaunch theirs(name, grid, block, expected.size() * sizeof(Output), input, n);
  theirs();
  check_values("PoCL", theirs.output<Output>(), expected, tolerance, scale);
  ours();
  check_values("hone", out.to_vector(), expected, tolerance, scale);
  const std::vector<double> times = race({ours, theirs});
  return report_race(name, times[0], pocl_name(), times[1]);
}

auto tree_sum() {
  constexpr int n = 1 << 22;
  Problem<float, float> problem{n, {n / 256}, {256}, random_values<float>(n, 0, 1), {}, 1e-5};
  for (auto first = problem.input.begin(); first != problem.input.end(); first += 256)
    problem.expected.push_back(static_cast<float>(std::accumulate(first, first + 256, 0.0)));
  return problem;
}

auto scan() {
  constexpr int n = 1 << 21;
  Problem<int, int> problem{n, {n / 256}, {256}, random_values<int>(n, -1000, 1000)};
  for (auto first = problem.input.begin(); first != problem.input.end(); first += 256)
    std::partial_sum(first, first + 256, std::back_inserter(problem.expected));
  return problem;
}

auto transpose() {
  constexpr std::size_t n = 2000;
  Problem<float, float> problem{n, {63, 63}, {32, 8}, random_values<float>(n * n, -1, 1)};
  for (std::size_t i = 0; i < n * n; ++i) problem.expected.push_back(problem.input[i % n * n + i / n]);
  return problem;
}

auto matmul() {
  constexpr std::size_t n = 512;
  Problem<float, float> problem{n,   {n / 16, n / 16}, {16, 16}, random_values<float>(2 * n * n, -1, 1), {},
                                1e-4};
  problem.expected.resize(n * n);
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t column = 0; column < n; ++column)
        problem.expected[row * n + column] +=
            problem.input[row * n + k] * problem.input[(n + k) * n + column];
    }
  }
  return problem;
}

auto stencil() {
  constexpr int n = 1 << 22;
  Problem<float, float> problem{n, {n / 256}, {256}, random_values<float>(n, -1, 1), {}, 1e-5};
  const auto first = problem.input.begin();
  for (int i = 0; i < n; ++i)
    problem.expected.push_back(std::accumulate(first + std::max(i - 3, 0), first + std::min(i + 4, n), 0.0F));
  return problem;
}

auto convolution() {
  constexpr int n = 1024, pixels = n * n;
  Problem<float, float> problem{n,   {n / 16, n / 16}, {16, 16}, random_values<float>(pixels + 25, -1, 1), {},
                                1e-5};
  for (int i = 0; i < pixels; ++i) {
    float sum = 0;
    for (int k = 0; k < 25; ++k) {
      const int row = i / n + k / 5 - 2, column = i % n + k % 5 - 2;
      if (row >= 0 && row < n && column >= 0 && column < n)
        sum += problem.input[pixels + k] * problem.input[row * n + column];
    }
    problem.expected.push_back(sum);
  }
  return problem;
}

auto histogram() {
  constexpr int n = 1 << 22;
  Problem<unsigned, unsigned char> problem{n, {512}, {256}, random_values<unsigned char>(n, 0, 256)};
  problem.expected.resize(256);
  for (const unsigned char value : problem.input) ++problem.expected[value];
  return problem;
}

auto bitonic() {
  constexpr int n = 1 << 18;
  Problem<int, int> problem{n, {n / 256}, {256}, random_values<int>(n, -1e9, 1e9)};
  problem.expected = problem.input;
  for (auto first = problem.expected.begin(); first != problem.expected.end(); first += 256)
    std::sort(first, first + 256);
  return problem;
}

auto nbody() {
  constexpr std::size_t n = 4096;
  Problem<float, float> problem{n, {n / 256}, {256}, random_values<float>(4 * n, 0, 1), {}, 1e-4, 1000};
  problem.expected.resize(3 * n);
  const std::vector<float>& bodies = problem.input;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) {
      const auto apart = [&](std::size_t axis) { return bodies[4 * j + axis] - bodies[4 * i + axis]; };
      const float square = apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2) + 0.01F;
      const float pull = bodies[4 * j + 3] / (square * std::sqrt(square));
      for (std::size_t axis = 0; axis < 3; ++axis) problem.expected[axis * n + i] += apart(axis) * pull;
    }
  }
  return problem;
}

auto softmax() {
  constexpr std::size_t rows = 2048, n = 1000;
  Problem<float, float> problem{n, {rows}, {256}, random_values<float>(rows * n, -4, 4), {}, 1e-5, 0};
  for (auto row = problem.input.begin(); row != problem.input.end(); row += n) {
    const double sum =
        std::accumulate(row, row + n, 0.0, [](double all, double x) { return all + std::exp(x); });
    for (auto x = row; x != row + n; ++x) problem.expected.push_back(static_cast<float>(std::exp(*x) / sum));
  }
  return problem;
}

template <class Make>
Entry entry(const std::string& name, Make make) {
  return {name, [=] { return std::vector{compare(name, make())}; }};
}

}  // namespace

std::vector<Entry> barrier_entries() {
  return {entry("tree_sum", tree_sum),   entry("scan", scan),       entry("transpose", transpose),
          entry("matmul", matmul),       entry("stencil", stencil), entry("convolution", convolution),
          entry("histogram", histogram), entry("bitonic", bitonic), entry("nbody", nbody),
          entry("softmax", softmax)};
}

}  // namespace hone::bench
