// What the op launches where a GPU lacks something, with the real NVRTC and the stand-in for the driver. No
// kernel runs there, so nothing is tuned, and the first eligible config serves.
#include <fmt/format.h>
#include <hone/hone.h>

#include <string>

#include "batch.h"
#include "driver/stand_in.h"

namespace {

std::string launches_for(const hone::Engine& engine, const tfhe::Parameters& parameters) {
  tfhe::Secret secret(parameters, 1);
  const tfhe::FourierKey key(engine, hone::Device::cuda(), parameters, secret.bootstrap_key());
  tfhe::Batch batch(secret, key, tfhe::messages);
  hone::stand_in::clear();
  batch.run(tfhe::bootstrap_op(engine).with(hone::TuneMode::off));
  std::string text;
  for (const hone::stand_in::Launch& launch : hone::stand_in::launches()) {
    text += launch.cluster[0] > 1 ? "clusters" : launch.is_cooperative ? "grid" : "step";
    text += launch.shared > 0 ? " in shared memory" : " in scratch";
  }
  return text;
}

}  // namespace

/// Takes the variant that the device should get.
int main(int argc, char** argv) try {
  const std::string variant = argc > 1 ? argv[1] : "";
  const hone::Engine engine;
  const std::string roomy = launches_for(engine, {.lwe_dimension = 2});
  // Two levels of this size take 288 KiB.
  const std::string short_of_room =
      launches_for(engine, {.lwe_dimension = 1, .polynomial_size = 16384, .levels = 2});
  fmt::print("Polynomials of 2048: {}\nPolynomials of 16384: {}\n", roomy, short_of_room);
  return roomy == variant + " in shared memory" && short_of_room == variant + " in scratch" ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
