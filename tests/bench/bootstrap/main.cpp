// examples/bootstrap at full size: each variant at four batch sizes, and the tuner's pick beside the best.
#include <stdexcept>

#include "batch.h"
#include "bench/bench.h"

namespace hone::bench {
namespace {

/// The median milliseconds of each op, from the call to the end of its work. The ops take turns, so that
/// drift falls on all alike.
std::vector<double> milliseconds_of(tfhe::Batch& batch, const std::vector<Kernel>& ops, int rounds) {
  std::vector<std::vector<double>> times(ops.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < ops.size(); ++i) {
      times[i].push_back(1e3 * seconds_of([&] {
                           batch.run(ops[i]);
                           synchronize(Device::cuda());
                         }));
    }
  }
  std::vector<double> medians(ops.size());
  std::ranges::transform(times, medians.begin(), median);
  return medians;
}

void compare(const Kernel& bootstrap, tfhe::Batch& batch, int size) {
  // The tuner goes first, and sees nothing of the times below.
  const Kernel tuned = batch.verified(bootstrap);
  Config pick;
  const double tuning = seconds_of([&] { pick = batch.prepare(tuned).config(); });
  fmt::print(" A batch of {}, tuned in {:.1f} s: {}\n", size, tuning, to_string(pick));

  std::vector<Config> eligible;
  std::vector<Kernel> ops;
  for (const Config& config : tfhe::bootstrap_configs()) {
    try {
      if (!batch.is_right(bootstrap.with(config)))
        throw std::runtime_error(to_string(config) + " decrypts wrong");
      eligible.push_back(config);
      ops.push_back(bootstrap.with(config));
    } catch (const ConfigError& error) {
      fmt::print("  {} is ruled out: {}\n", to_string(config), error.what());
    }
  }
  ops.push_back(tuned);
  const std::vector<double> times = milliseconds_of(batch, ops, size <= 16 ? 21 : size <= 256 ? 7 : 3);

  // Each variant's best, in shared memory and in scratch.
  std::map<std::string, double> best;
  for (std::size_t i = 0; i < eligible.size(); ++i) {
    const std::string name = eligible[i].at("VARIANT").as_string() +
                             (eligible[i].at("IN_SCRATCH").as_bool() ? ", in scratch" : "");
    double& time = best.try_emplace(name, times[i]).first->second;
    time = std::min(time, times[i]);
  }
  for (const auto& [name, time] : best) {
    fmt::print("  {:<44}{:>9.2f} ms   {:>9.0f} bootstraps a second\n", name, time, size / time * 1e3);
  }
  report("the tuner's pick", times.back(), "the best config",
         *std::min_element(times.begin(), times.end() - 1), "ms", "at most 1.03");
  if (size == 1 && best.contains("clusters") && best.contains("grid")) {
    report("clusters", best["clusters"], "the cooperative grid", best["grid"], "ms", "below 1");
  }
}

void run(const Engine& engine, int group) {
  const tfhe::Parameters parameters{.group = group};
  tfhe::Secret secret(parameters, 1);
  std::vector<tfhe::Torus> bootstrap_key;
  const double generation = seconds_of([&] { bootstrap_key = secret.bootstrap_key(); });
  fmt::print("{}, with a key of {:.0f} MB made in {:.1f} s\n", group == 1 ? "Classic" : "Multi-bit",
             static_cast<double>(bootstrap_key.size()) * 8e-6, generation);
  const tfhe::FourierKey key(engine, Device::cuda(), parameters, bootstrap_key);
  const Kernel bootstrap = tfhe::bootstrap_op(engine);
  for (const int size : {1, 16, 256, 4096}) {
    tfhe::Batch batch(secret, key, size);
    compare(bootstrap, batch, size);
    if (size < 4096) continue;
    const double switched = batch.switched_noise();
    const double output = batch.output_noise();
    fmt::print(
        " Noise: {:.2e} after the modulus switch, {:.2e} in the outputs; the margin is {:.1f} and {:.0f} "
        "times that\n",
        switched, output, tfhe::largest_error / switched, tfhe::largest_error / output);
  }
}

}  // namespace
}  // namespace hone::bench

int main() try {
  if (hone::cuda_device_count() == 0) {
    fmt::print("Skipped: this benchmark needs a GPU.\n");
    return 0;
  }
  const hone::bench::ScratchFolder cache("bootstrap");
  const hone::Engine engine(hone::Settings{.cache_dir = cache.path});
  for (const int group : {1, 2}) hone::bench::run(engine, group);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
