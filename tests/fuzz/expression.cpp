// One expression, as a grid and as a value that is compiled in.
#include "fuzz/definition.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  hone::fuzz::define_and_generate(hone::fuzz::kernel, {"option L = [4, [8]]", "grid " + text, "block L[0]"});
  hone::fuzz::define_and_generate(hone::fuzz::kernel, {"let A = " + text});
  return 0;
}
