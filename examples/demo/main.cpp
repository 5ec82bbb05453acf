// A tour of what hone does at a launch, on an empty cache of its own. Every result is checked.
#include <fmt/format.h>
#include <hone/hone.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <vector>

namespace {

constexpr std::size_t elements = 1 << 20;

/// Runs one launch, and prints what it cost and what it was specialized on.
template <class... Args>
void show(const char* title, const hone::Engine& engine, const hone::Kernel& kernel, Args&&... args) {
  const hone::Stats before = engine.stats();
  const auto start = std::chrono::steady_clock::now();
  kernel(args...);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  const hone::Stats after = engine.stats();

  const hone::Plan plan = kernel.prepare(args...);
  std::vector<std::string> types;
  for (const std::string& name : kernel.parameters()) types.push_back(name + ": " + plan.types().at(name));
  fmt::print("  {:<34}{:>9}{:>7}{:>10}{:>11.3f}  {}{}\n", title, after.compiles - before.compiles,
             after.trials - before.trials, after.disk_hits - before.disk_hits, time.count(),
             fmt::join(types, ", "), plan.config().empty() ? "" : "  " + to_string(plan.config()));
}

void expect(bool right) {
  if (!right) throw std::runtime_error("the result is wrong");
}

template <class T>
void show_axpy(const char* title, const hone::Engine& engine, const hone::Kernel& axpy, hone::Device device) {
  hone::Buffer y(device, std::vector(elements, T(1.0F)));
  const hone::Buffer x(device, std::vector(elements, T(3.0F)));
  show(title, engine, axpy, y, x, 2.0F, elements);
  expect(std::ranges::all_of(y.to_vector(), [](T value) { return float(value) == 7.0F; }));
}

void show_count(const char* title, const hone::Engine& engine, const hone::Kernel& count, hone::Device device,
                std::int64_t start) {
  hone::Buffer<std::int64_t> out(device, 1000);
  show(title, engine, count, out, start);
  expect(out.to_vector().back() == start + 999);
}

void tour(hone::Device device, const hone::Settings& settings) {
  fmt::print("\n{:<36}{:>9}{:>7}{:>10}{:>11}  specialized on\n", "On " + to_string(device), "compiles",
             "trials", "disk hits", "ms");
  const hone::Engine engine(settings);
  const hone::Kernel axpy = engine.load(EXAMPLES_FOLDER "/axpy/axpy.cu", "axpy");
  show_axpy<float>("a miss: compile and tune", engine, axpy, device);
  show_axpy<float>("a hit in memory", engine, axpy, device);
  const hone::Engine second(settings);
  show_axpy<float>("a new Engine: a hit on disk", second,
                   second.load(EXAMPLES_FOLDER "/axpy/axpy.cu", "axpy"), device);
  show_axpy<hone::bf16>("another dtype", engine, axpy, device);

  const hone::Kernel count = engine.load(EXAMPLES_FOLDER "/demo/count.cu", "count_from");
  show_count("start = 5 fits int32", engine, count, device, 5);
  show_count("start = 5000000000 needs int64", engine, count, device, 5'000'000'000);
  const hone::Kernel annotated = engine.load(EXAMPLES_FOLDER "/demo/count.cu", "count_from_int64");
  show_count("opted out, start = 5", engine, annotated, device, 5);
  show_count("opted out, start = 5000000000", engine, annotated, device, 5'000'000'000);
}

}  // namespace

int main() try {
  hone::Settings settings;
  settings.cache_dir = std::filesystem::temp_directory_path() / fmt::format("hone-demo-{}", getpid());
  std::vector devices{hone::Device::cpu()};
  if (hone::cuda_device_count() > 0) devices.push_back(hone::Device::cuda());
  bool toured = false;
  for (const hone::Device device : devices) {
    try {
      tour(device, settings);
      toured = true;
    } catch (const hone::DeviceError& error) {
      fmt::print("  skipped: {}\n", error.what());
    }
  }
  std::filesystem::remove_all(settings.cache_dir);
  return toured ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "demo: %s\n", error.what());
  return 1;
}
