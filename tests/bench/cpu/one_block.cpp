// From the call to the end of a kernel that has next to no work.
#include <thread>

#include "bench/cpu/pocl.h"
#include "bench/cpu/race.h"

namespace hone::bench {
namespace {

std::thread::id runner;
void note_runner() { runner = std::this_thread::get_id(); }

void check_calling_thread(const Engine& engine) {
  const Source source{"call.cu", "__global__ void call(uint64_t function) { ((void (*)())function)(); }"};
  const Kernel call = engine.load(source, "call").grid(1).block(256);
  for (int i = 0; i < 1000; ++i) {
    runner = {};
    call(reinterpret_cast<std::uint64_t>(&note_runner));
    if (runner != std::this_thread::get_id()) throw std::runtime_error("the block ran on another thread");
  }
}

std::vector<double> compare() {
  constexpr int n = 256;
  const Engine engine;
  check_calling_thread(engine);

  const std::vector<float> input = random_values<float>(n, -1, 1);
  std::vector<float> expected = input;
  for (float& value : expected) value *= 2;
  const Kernel twice = engine.load(source_path("barriers.cu"), "twice").grid(1).block(n);
  Buffer<float> out(Device::cpu(), n);
  const Buffer in(Device::cpu(), input);
  const auto ours = [&] { twice(out, in, int{n}); };
  const PoclLaunch theirs("twice", {1}, {n}, n * sizeof(float), input, n);
  const std::vector<double> times = race({ours, theirs}, 50);
  check_values("hone", out.to_vector(), expected, 0);
  check_values("PoCL", theirs.output<float>(), expected, 0);
  return {report_race("256 threads", times[0], pocl_name(), times[1], "on the calling thread")};
}

}  // namespace

std::vector<Entry> one_block_entries() { return {{"one-block", compare}}; }

}  // namespace hone::bench
