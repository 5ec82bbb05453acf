// An application to ship: shipped-app SIZE OFFSET, in the folder of its kernels. It launches them on SIZE
// floats that begin at OFFSET, and says of each whether its result is right.
#include <hone/hone.h>

#include <iostream>
#include <numeric>

namespace {

using Floats = std::vector<float>;

hone::Kernel make_sum(const hone::Engine& engine) {
  const hone::Kernel add_up = engine.load("kernels.cu", "add_up");
  return engine.op("sum(total, x)",
                   {"tune PASSES = 1, 2", "tune BLOCK = 64, 128", "output total", "readonly x"},
                   [=](hone::Run& run, const hone::Tensor& total, const hone::Tensor& x) {
                     const hone::Tensor target = run["PASSES"] == 1 ? total : run.scratch<float>({1});
                     run.zero(total);
                     run.zero(target);
                     run.launch(add_up.grid(run["device.processors"].as_int()), target, x, x.size());
                     if (run["PASSES"] == 2) run.launch(add_up.grid(1), total, target, 1);
                   });
}

}  // namespace

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("give SIZE and OFFSET");
  const std::int64_t size = std::stoi(words[1]), offset = std::stoi(words[2]);
  const hone::Device device = hone::cuda_device_count() > 0 ? hone::Device::cuda() : hone::Device::cpu();
  Floats values(4 * size + offset + 64);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 7);
  const hone::Buffer memory(device, values);
  const float* const x = values.data() + offset;

  const hone::Engine engine;
  const auto check = [&](const hone::Kernel& kernel, std::int64_t outputs, std::int64_t inputs,
                         const auto& expected) {
    hone::Buffer y(device, Floats(outputs, 1));
    const hone::Tensor input(memory.data() + offset, {inputs}, device);
    kernel(y, input);
    const Floats results = y.to_vector();
    bool is_right = true;
    for (std::int64_t i = 0; i < outputs; ++i) is_right &= results[i] == expected(i);
    const hone::Plan plan = kernel.prepare(y, input);
    std::cout << kernel.name() << (is_right ? " is right with " : " is WRONG with ")
              << to_string(plan.config()) << ", of " << plan.trials().size() << " ranked\n";
  };
  const auto load = [&](const char* name) { return engine.load("kernels.cu", name).on(device); };
  check(load("axpy"), size, size, [&](std::int64_t i) { return 1 + 2 * x[i]; });
  check(load("sum_fours"), size, 4 * size,
        [&](std::int64_t i) { return std::reduce(x + 4 * i, x + 4 * i + 4); });
  const hone::Kernel filter = load("filter");
  filter.variable("taps").write(Floats{3, 5});
  check(filter, size, size + 1, [&](std::int64_t i) { return 3 * x[i] + 5 * x[i + 1]; });
  check(load("reverse"), 64, 64, [&](std::int64_t i) { return x[63 - i]; });
  check(make_sum(engine), 1, size, [&](std::int64_t) { return std::reduce(x, x + size); });
  std::cout << engine.stats().compiles << " compiles\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
