// A config's JSON. What is read must be written so that it reads the same.
#include <hone/config.h>
#include <hone/error.h>

#include "frontend/specialize/generator.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hone::Config config;
  try {
    config = hone::Config::from_json({reinterpret_cast<const char*>(data), size});
  } catch (const hone::ConfigError&) {
    return 0;
  }
  const hone::Config again = hone::Config::from_json(config.to_json());
  if (again != config || again.hash() != config.hash() || to_string(again) != to_string(config))
    __builtin_trap();
  hone::frontend::config_constants(config);
  return 0;
}
