#include "cache/format/bundle.h"

#include "fuzz/sealed.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone;
  const std::string bytes = fuzz::sealed(data, size);
  try {
    if (cache::encode_bundle(cache::decode_bundle(bytes)) != bytes) __builtin_trap();
  } catch (const cache::BundleError&) {
    return 0;
  }
  return 0;
}
