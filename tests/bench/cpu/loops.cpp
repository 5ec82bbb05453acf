// Tuned kernels without barriers beside the fastest of the plain loops that do their work.
#include "bench/cpu/plain_loops.h"
#include "bench/cpu/race.h"

namespace hone::bench {
namespace {

template <class T>
struct Problem {
  std::string name;
  std::string kernel;
  std::vector<void (*)(T*, const T*, float, int)> loops;
  double tolerance = 1e-6;
  /// Whether n is the side of a square, rather than a count.
  bool is_square = false;
};

template <class T>
double compare(const Problem<T>& problem, const std::string& where, std::size_t bytes) {
  constexpr float a = 0.75F;
  // Ragged, so that the bounds checks count.
  const std::size_t room = bytes / sizeof(T);
  const int n = static_cast<int>(problem.is_square ? static_cast<std::size_t>(std::sqrt(room)) : room) - 8;
  const std::size_t count = problem.is_square ? static_cast<std::size_t>(n) * n : n;
  const std::vector<T> start = random_values<T>(count, -4, 4, 2);
  const Buffer x(Device::cpu(), random_values<T>(count, -4, 4));
  Buffer y(Device::cpu(), start);

  const Kernel kernel = Engine().load(source_path("loops.cu"), problem.kernel);
  std::vector<std::function<void()>> rivals{[&] { kernel(y, x, float{a}, n); }};
  rivals[0]();
  const std::vector<T> ours = y.to_vector();
  for (const auto loop : problem.loops) {
    rivals.emplace_back([&, loop] { loop(y.data(), x.data(), a, n); });
    y.copy_from(start);
    rivals.back()();
    check_values("hone", ours, y.to_vector(), problem.tolerance);
  }
  const std::vector<double> times = race(rivals);
  return report_race(fmt::format("{}, in {}", problem.name, where), times[0], "g++ with OpenMP",
                     *std::min_element(times.begin() + 1, times.end()),
                     to_string(kernel.prepare(y, x, a, n).config()));
}

template <class T>
Entry entry(const Problem<T>& problem) {
  return {problem.name, [=] {
            return std::vector{compare(problem, "cache", 256 << 10), compare(problem, "memory", 64 << 20)};
          }};
}

}  // namespace

std::vector<Entry> loop_entries() {
  return {entry<float>({"one_item", "one_item", {plain::axpy}}),
          entry<float>({"several_items", "several_items", {plain::axpy}}),
          entry<float>({"adjacent_items", "adjacent_items", {plain::axpy}}),
          entry<bf16>({"block_stride", "block_stride", {plain::axpy}, 0}),
          entry<float>({"grid_stride", "grid_stride", {plain::axpy}}),
          entry<float>({"sum", "sum_of_squares", {plain::sum_of_squares, plain::wide_sum_of_squares}, 1e-2}),
          entry<float>({"expf", "exponential", {plain::exponential, plain::vector_exponential}}),
          entry<f16>({"half", "one_item", {plain::axpy}, 0}),
          entry<bf16>({"bfloat16", "one_item", {plain::axpy}, 0}),
          entry<float>({"float4", "four_wide", {plain::axpy}}),
          entry<f16>({"half8", "eight_wide", {plain::axpy}, 0}),
          entry<float>({"five_points", "five_points", {plain::five_points}, 1e-5, true})};
}

}  // namespace hone::bench
