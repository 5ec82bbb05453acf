#include "op.h"

#include <cmath>
#include <numbers>

namespace tfhe {
namespace {

/// The heap that fft.cuh describes. The first split is of X^M - i, and each passes w and -w to its halves.
std::vector<Complex> twiddles_for(std::size_t polynomial_size) {
  std::vector<long double> angles(polynomial_size / 2);
  std::vector<Complex> twiddles(angles.size());
  constexpr long double pi = std::numbers::pi_v<long double>;
  for (std::size_t split = 1; split < angles.size(); ++split) {
    angles[split] = split == 1 ? pi / 4 : (angles[split / 2] + (split % 2 == 0 ? 0 : pi)) / 2;
    twiddles[split] = Complex(std::polar(1.0L, angles[split]));
  }
  return twiddles;
}

}  // namespace

FourierKey::FourierKey(const hone::Engine& engine, hone::Device device, const Parameters& parameters,
                       std::span<const Torus> bootstrap_key, const hone::LoadOptions& options)
    : shape{parameters.steps(),       parameters.polynomials(), parameters.patterns(),
            parameters.polynomials(), parameters.levels,        parameters.polynomial_size / 2},
      spectra(device, bootstrap_key.size() / 2),
      twiddles(device, twiddles_for(parameters.polynomial_size)) {
  const hone::Buffer polynomials(device, bootstrap_key);
  engine.load(KERNEL_FILE, "transform_key", options)(spectra.view(shape), polynomials, twiddles);
  hone::synchronize(device);
}

hone::Kernel bootstrap_op(const hone::Engine& engine, const hone::LoadOptions& options) {
  const hone::Kernel by_clusters = engine.load(KERNEL_FILE, "by_clusters", options);
  const hone::Kernel by_grid = engine.load(KERNEL_FILE, "by_grid", options);
  const hone::Kernel by_steps = engine.load(KERNEL_FILE, "by_steps", options);
  return engine.op(
      "bootstrap(outputs, inputs, table, key, twiddles, base_log)",
      {
          R"(tune VARIANT = "clusters", "grid", "steps")",
          // These two reach the kernels by name. Where shared memory is short, only scratch is eligible.
          "tune POINTS = 8, 4",
          "tune IN_SCRATCH = false, true",
          "let GROUP = (inputs.shape[1] - 1) / key.shape[0]",
          "require table.size == 2 * key.shape[5] && twiddles.size == key.shape[5]",
          "require inputs.shape[1] == key.shape[0] * GROUP + 1 && 1 << GROUP == key.shape[2] + 1",
          "require outputs.shape[0] == inputs.shape[0]",
          "require outputs.shape[1] == (key.shape[1] - 1) * table.size + 1",
          "output outputs",
          "readonly inputs, table, key, twiddles",
      },
      [=](hone::Run& run, const hone::Tensor& outputs, const hone::Tensor& inputs, const hone::Tensor& table,
          const hone::Tensor& key, const hone::Tensor& twiddles, int base_log) {
        const std::int64_t blocks = inputs.shape()[0] * key.shape()[1];
        const std::int64_t points = key.shape()[5];
        // One of Rotation's buffers for each block.
        const std::int64_t cells = blocks * key.shape()[4] * (points + points / run["POINTS"].as_int());
        const std::int64_t spilled = run["IN_SCRATCH"].as_bool() ? cells : 0;
        const auto launch = [&](const hone::Kernel& kernel, const auto&... scratch) {
          run.launch(kernel, outputs, inputs, table, key, twiddles, base_log, scratch...);
        };

        if (run["VARIANT"].as_string() == "clusters")
          return launch(by_clusters, run.scratch<Complex>({2 * spilled}));
        const hone::Tensor spill = run.scratch<Complex>({spilled});
        const hone::Tensor spectra = run.scratch<Complex>({2 * cells});
        if (run["VARIANT"].as_string() == "grid") return launch(by_grid, spill, spectra);
        const hone::Tensor accumulators = run.scratch<Torus>({blocks, table.size()});
        for (int step = 0; step <= key.shape()[0]; ++step)
          launch(by_steps, spill, spectra, accumulators, step);
      });
}

std::vector<hone::Config> bootstrap_configs() {
  std::vector<hone::Config> configs;
  for (const char* variant : {"clusters", "grid", "steps"}) {
    for (const int points : {8, 4}) {
      for (const bool in_scratch : {false, true}) {
        configs.push_back({{"VARIANT", variant}, {"POINTS", points}, {"IN_SCRATCH", in_scratch}});
      }
    }
  }
  return configs;
}

}  // namespace tfhe
