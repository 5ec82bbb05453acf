// A sum as an op: one pass with atomics competes with two passes through scratch memory.
#include <fmt/format.h>
#include <hone/hone.h>

#include <iostream>
#include <numeric>
#include <vector>

namespace {

hone::Kernel make_reduce(const hone::Engine& engine) {
  const hone::Kernel add_to_total = engine.load(EXAMPLES_FOLDER "/reduce/reduce.cu", "add_to_total");
  const hone::Kernel sum_by_block = engine.load(EXAMPLES_FOLDER "/reduce/reduce.cu", "sum_by_block");
  return engine.op("reduce(total, x)",
                   {"tune PASSES = 1, 2", "tune BLOCK = 256, 1024", "tune BLOCKS_PER_PROCESSOR = 2, 8",
                    "output total", "tolerance rtol = 1e-4, atol = 0"},
                   [=](hone::Run& run, const hone::Tensor& total, const hone::Tensor& x) {
                     const std::int64_t blocks =
                         run["BLOCKS_PER_PROCESSOR"].as_int() * run["device.processors"].as_int();
                     if (run["PASSES"] == 1) {
                       run.zero(total);
                       run.launch(add_to_total.grid(blocks), total, x, x.size());
                     } else {
                       const hone::Tensor sums = run.scratch<float>({blocks});
                       run.launch(sum_by_block.grid(blocks), sums, x, x.size());
                       run.launch(sum_by_block.grid(1), total, sums, blocks);
                     }
                   });
}

}  // namespace

int main() try {
  const hone::Device device = hone::cuda_device_count() > 0 ? hone::Device::cuda() : hone::Device::cpu();
  // Small integers, so that every order of additions gives the same sum.
  std::vector<float> values(4'000'000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7);
  const double expected = std::accumulate(values.begin(), values.end(), 0.0);
  const hone::Buffer x(device, values);

  const hone::Engine engine;
  const hone::Kernel reduce = make_reduce(engine);
  const auto is_right = [&](const hone::Kernel& op) {
    hone::Buffer total(device, std::vector{-1.0F});
    op(total, x);
    return total.to_vector()[0] == expected;
  };
  bool all_right = is_right(reduce);

  hone::Buffer<float> total(device, 1);
  const hone::Plan plan = reduce.prepare(total, x);
  fmt::print("The sum of {} floats on {}, the fastest config first:\n", x.size(), to_string(device));
  for (const hone::Trial& trial : plan.trials()) {
    const bool right = trial.status == hone::Trial::Status::ok && is_right(reduce.with(trial.config));
    fmt::print("{:10.1f} us  {}  {}\n", trial.time_us, to_string(trial.config),
               right ? "right" : "WRONG " + trial.detail);
    all_right &= right;
  }
  fmt::print("This run took {} compiles and {} trials.\n", engine.stats().compiles, engine.stats().trials);
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
