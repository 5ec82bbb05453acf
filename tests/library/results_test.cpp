// The device library, bit for bit against what a GPU gave.
#include <iomanip>
#include <numeric>
#include <sstream>

#include "devices.h"

namespace hone::testing {
namespace {

/// "f{a|b}({x|y})" stands for fa(x), fa(y), fb(x) and fb(y).
std::vector<std::string> expand(const std::string& pattern) {
  const std::size_t open = pattern.find('{'), close = pattern.find('}');
  if (open == std::string::npos) return {pattern};
  std::vector<std::string> all;
  std::istringstream choices(pattern.substr(open + 1, close - open - 1) + "|");
  for (std::string choice; std::getline(choices, choice, '|');) {
    for (const std::string& rest : expand(pattern.substr(close + 1)))
      all.push_back(pattern.substr(0, open).append(choice).append(rest));
  }
  return all;
}

std::uint64_t digest_of(const std::string& pattern) {
  std::string text = R"(#include "inputs.cuh"
    __global__ void kernel(uint64_t* out) {
      const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
      OPERANDS(index)
      uint64_t digest = index;)";
  for (const std::string& expression : expand(pattern))
    text += "\ndigest = mix(digest + bits(" + expression + "));";
  const backend::Artifact artifact = build(text + "out[index] = digest; }");

  backend::Device& device = backend::open_device(chosen_device());
  std::vector<std::uint64_t> digests(std::size_t{1} << 17);
  const std::size_t bytes = digests.size() * sizeof(std::uint64_t);
  void* out = device.allocate(bytes);
  void* parameters[] = {static_cast<void*>(&out)};
  const std::unique_ptr<backend::Function> function = device.load(artifact);
  function->launch({.grid = {1 << 9, 1, 1}, .block = {1 << 8, 1, 1}}, parameters, nullptr);
  device.download(digests.data(), out, bytes, nullptr);
  device.release(out);
  return std::accumulate(digests.begin(), digests.end(), std::uint64_t{0});
}

TEST_CASE("whatever CUDA defines exactly has the bits that a GPU gave") {
  if (!can_run()) {
    MESSAGE("skipped: there is no GPU");
    return;
  }
  std::istringstream lines(read_file(HONE_SOURCE_DIR "/tests/library/results.txt"));
  int checked = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t space = line.find(' ');
    std::ostringstream found;
    found << std::hex << std::setfill('0') << std::setw(16) << digest_of(line.substr(space + 1));
    CHECK(found.str() + line.substr(space) == line);
    ++checked;
  }
  CHECK(checked > 0);
}

}  // namespace
}  // namespace hone::testing
