// How soon a cold tuning ends beside Triton's, how good its winner is, and what a cold launch waits for
// in background mode. Each cold figure comes from a new process with an empty cache and a live context.
#include <cmath>
#include <random>

#include "bench/bench.h"

namespace hone::bench {
namespace {

constexpr std::size_t elements = std::size_t{1} << 24;

struct Work {
  Work() {
    std::vector<float> values(elements);
    std::minstd_rand random;
    std::ranges::generate(values, [&] { return static_cast<float>(random()) * 0x1p-31F; });
    y = {device, values};
    x = {device, values};
  }

  /// 24 configs, as in peers.py.
  static Kernel load(const Engine& engine) {
    return load_axpy(engine,
                     {.directives = {"tune BLOCK = 256, 32, 64, 128, 512, 1024", "tune ITEMS = 4, 1, 2, 8"}});
  }

  Device device = cuda_device_count() > 0 ? Device::cuda() : Device::cpu();
  Buffer<float> y;
  Buffer<float> x;
};

Settings settings_for(const ScratchFolder& cache, TuneMode mode) {
  Settings settings = Settings::from_environment();
  settings.cache_dir = cache.path;
  settings.tune = mode;
  return settings;
}

/// Each winner's time over the best, when all configs are timed at length in interleaved rounds.
std::vector<double> regrets_of(const std::vector<Config>& winners) {
  const ScratchFolder cache("tune");
  Work work;
  const Kernel axpy = Work::load(Engine(settings_for(cache, TuneMode::on)));
  const Plan plan = axpy.prepare(work.y, work.x, 0.25F, elements);
  std::map<Config, std::vector<double>> times;
  for (int round = 0; round < 5; ++round) {
    for (const Trial& trial : plan.trials())
      times[trial.config].push_back(axpy.with(trial.config).measure(work.y, work.x, 0.25F, elements));
  }
  double best = INFINITY;
  for (const auto& [config, samples] : times) best = std::min(best, median(samples));
  std::vector<double> regrets;
  regrets.reserve(winners.size());
  for (const Config& winner : winners) regrets.push_back(median(times.at(winner)) / best);
  return regrets;
}

void print_cold_launch(TuneMode mode) {
  const ScratchFolder cache("tune");
  Work work;
  const Engine engine(settings_for(cache, mode));
  std::optional<Kernel> axpy;
  fmt::print("seconds {}\n", seconds_of([&] {
               axpy = Work::load(engine);
               (*axpy)(work.y, work.x, 0.25F, elements);
               synchronize(work.device);
             }));
  fmt::print("compiles {}\ntrials {}\n", engine.stats().compiles, engine.stats().trials);
  const Config config = axpy->prepare(work.y, work.x, 0.25F, elements).config();
  for (const char* name : {"BLOCK", "ITEMS"}) fmt::print("{} {}\n", name, config[name].as_int());
}

void report_all() {
  const bool on_gpu = cuda_device_count() > 0;
  fmt::print("A cold launch of axpy on 2^24 floats with 24 configs, on the {}\n", on_gpu ? "GPU" : "CPU");
  std::map<std::string, std::vector<double>> seconds;
  std::vector<Config> winners;
  double compiles = 0;
  for (int round = 0; round < 3; ++round) {
    // A winner is partly luck, so there are many.
    for (const std::string mode : {"on", "on", "on", "off", "background"}) {
      const auto figures = figures_of(this_program() + " " + mode);
      if (mode == "on" && figures.at("trials") != 24) throw std::runtime_error("not all configs were tried");
      const auto chosen = [&](const char* name) { return static_cast<int>(figures.at(name)); };
      if (mode == "on") winners.push_back({{"BLOCK", chosen("BLOCK")}, {"ITEMS", chosen("ITEMS")}});
      if (mode == "background") compiles = std::max(compiles, figures.at("compiles"));
      seconds[mode].push_back(figures.at("seconds"));
    }
    if (!on_gpu) continue;
    for (const auto& [name, value] :
         figures_of("python3 " + quote(HONE_SOURCE_DIR "/tests/bench/tune/peers.py")))
      seconds[name].push_back(value);
  }
  for (const auto& [name, samples] : seconds) fmt::print("  {}: {:.3f} s\n", name, fmt::join(samples, ", "));
  if (seconds.contains("triton")) {
    report("tuning", median(seconds["on"]), "triton.autotune", median(seconds["triton"]), "s",
           "at most 0.25");
  } else {
    fmt::print("  skipped: the baseline, which needs a GPU, PyTorch and Triton\n");
  }
  report(fmt::format("background mode, after {} compile", compiles), median(seconds["background"]),
         "one compile, untuned", median(seconds["off"]), "s");
  const std::vector<double> regrets = regrets_of(winners);
  fmt::print("  each winner's time over the best, under long timing: {:.3f} (goal: at most 1.02)\n",
             fmt::join(regrets, ", "));
}

}  // namespace
}  // namespace hone::bench

int main(int argc, char** argv) try {
  using hone::TuneMode;
  const std::string part = argc > 1 ? argv[1] : "";
  const std::map<std::string, TuneMode> modes{
      {"on", TuneMode::on}, {"off", TuneMode::off}, {"background", TuneMode::background}};
  if (part.empty()) {
    hone::bench::report_all();
  } else if (modes.contains(part)) {
    hone::bench::print_cold_launch(modes.at(part));
  } else {
    throw std::runtime_error("usage: bench tune");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
