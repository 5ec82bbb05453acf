// Maps all 16 messages through a look-up table while they are encrypted: with the tuner's pick, then with
// each config. A demonstration, not for protecting data.
#include <fmt/format.h>
#include <hone/hone.h>

#include <charconv>
#include <map>
#include <stdexcept>
#include <string_view>

#include "batch.h"

namespace {

/// Sets the parameter that a `NAME=VALUE` names.
void set(tfhe::Parameters& parameters, std::string_view word) {
  const std::map<std::string_view, int*> fields = {{"lwe_dimension=", &parameters.lwe_dimension},
                                                   {"glwe_dimension=", &parameters.glwe_dimension},
                                                   {"polynomial_size=", &parameters.polynomial_size},
                                                   {"base_log=", &parameters.base_log},
                                                   {"levels=", &parameters.levels}};
  std::string names;
  for (const auto& [name, field] : fields) {
    names += fmt::format(" {}N", name);
    if (!word.starts_with(name)) continue;
    const auto [end, error] = std::from_chars(word.begin() + name.size(), word.end(), *field);
    if (error == std::errc() && end == word.end()) return;
  }
  throw std::invalid_argument(fmt::format("'{}' is none of{}", word, names));
}

bool demonstrate(const hone::Engine& engine, hone::Device device, const tfhe::Parameters& parameters,
                 const hone::LoadOptions& options) {
  tfhe::Secret secret(parameters, 1);
  const tfhe::FourierKey key(engine, device, parameters, secret.bootstrap_key(), options);
  tfhe::Batch batch(secret, key, tfhe::messages);
  const hone::Kernel bootstrap = tfhe::bootstrap_op(engine, options);

  bool all_right = true;
  const auto check = [&](const hone::Kernel& op) {
    const bool is_right = batch.is_right(op);
    all_right = all_right && is_right;
    return fmt::format("{}, noise {:.1e}", is_right ? "decrypts right" : "WRONG", batch.output_noise());
  };
  const hone::Kernel tuned = batch.verified(bootstrap);
  fmt::print("  {:<56}{}: the tuner's pick\n", to_string(batch.prepare(tuned).config()), check(tuned));
  for (const hone::Config& config : tfhe::bootstrap_configs()) {
    try {
      fmt::print("  {:<56}{}\n", to_string(config), check(bootstrap.with(config)));
    } catch (const hone::ConfigError& error) {
      fmt::print("  {:<56}ruled out: {}\n", to_string(config), error.what());
    }
  }
  return all_right;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool has_gpu = hone::cuda_device_count() > 0;
  const hone::Device device = has_gpu ? hone::Device::cuda() : hone::Device::cpu();
  tfhe::Parameters parameters;
  if (!has_gpu) parameters = {.lwe_dimension = 6, .polynomial_size = 256};
  hone::LoadOptions options;
  for (const std::string_view word : std::span(argv + 1, argv + argc)) {
    if (word.starts_with('-')) {
      options.flags.emplace_back(word);
    } else {
      set(parameters, word);
    }
  }
  // At the small size, optimizing takes far longer than it saves.
  if (!has_gpu && options.flags.empty()) options.flags = {"-G"};

  const hone::Engine engine;
  bool all_right = true;
  for (const int group : {1, 2}) {
    parameters.group = group;
    fmt::print("{} on {}: LWE dimension {}, polynomials of {}; an error of {:.1e} would be too much\n",
               group == 1 ? "Classic" : "Multi-bit", to_string(device), parameters.lwe_dimension,
               parameters.polynomial_size, tfhe::largest_error);
    all_right = demonstrate(engine, device, parameters, options) && all_right;
  }
  return all_right ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
