// A whole source file, whose kernel is `k`.
#include "fuzz/definition.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  hone::fuzz::define_and_generate({data, data + size}, {});
  return 0;
}
