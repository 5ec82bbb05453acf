// A directive on each line.
#include <sstream>

#include "fuzz/definition.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream lines(std::string(data, data + size));
  std::vector<std::string> directives;
  for (std::string line; std::getline(lines, line);) directives.push_back(line);
  hone::fuzz::define_and_generate("#include <hone/tile.cuh>\n" + hone::fuzz::kernel, directives);
  return 0;
}
