// Ten million launches over a thousand specializations, from eight threads. HONE_TEST_DEVICE=cuda takes a
// GPU.
#include <hone/hone.h>
#include <malloc.h>
#include <unistd.h>

#include <barrier>
#include <random>
#include <thread>

#include "support/testing.h"

namespace hone::testing {
namespace {

namespace fs = std::filesystem;

constexpr int threads = 8, values = 1000, rounds = 10, launches_in_round = 10'000'000 / threads / rounds;

struct Usage {
  std::int64_t heap = 0, resident = 0, descriptors = 0, processes = 0;
};

Usage usage_now() {
  Usage usage;
  const struct mallinfo2 heap = mallinfo2();
  usage.heap = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  std::ifstream("/proc/self/statm") >> usage.resident >> usage.resident;
  usage.resident *= sysconf(_SC_PAGESIZE);
  usage.descriptors = std::distance(fs::directory_iterator("/proc/self/fd"), {});
  for (const auto& task : fs::directory_iterator("/proc/self/task")) {
    std::ifstream children(task.path() / "children");
    for (int child = 0; children >> child;) ++usage.processes;
  }
  return usage;
}

TEST_CASE("memory, descriptors and processes do not grow") {
  const char* named = std::getenv("HONE_TEST_DEVICE");
  const Device device = Device::parse(named != nullptr ? named : "cpu");
  const TemporaryFolder folder;
  const Engine engine(Settings{.cache_dir = folder.path(), .log = LogLevel::error});
  const Kernel add = engine.load(Source{"add.cu", R"(
    #pragma hone let N = n
    #pragma hone grid 1
    #pragma hone block 1
    template <int N> __global__ void add(long long* sum, int n) { *sum += N; })"},
                                 "add");

  std::vector<Usage> usages;
  usages.reserve(rounds + 1);
  std::barrier meeting(threads, [&]() noexcept { usages.push_back(usage_now()); });
  std::atomic<int> right = 0;
  const auto work = [&](int thread) {
    Buffer<std::int64_t> sum(device, 1);
    std::int64_t expected = 0;
    std::minstd_rand random(thread + 1);
    const auto launch = [&](int n) { add(sum, n), expected += n; };
    for (int n = thread; n < values; n += threads) launch(n);
    meeting.arrive_and_wait();
    for (int round = 0; round < rounds; ++round) {
      for (int i = 0; i < launches_in_round; ++i) launch(static_cast<int>(random() % values));
      meeting.arrive_and_wait();
    }
    right += sum.to_vector()[0] == expected ? 1 : 0;
  };
  std::vector<std::jthread> all;
  all.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) all.emplace_back(work, thread);
  all.clear();

  CHECK(right == threads);
  CHECK(engine.stats().compiles == values);
  CHECK(engine.stats().memory_hits == 10'000'000);
  const Usage first = usages.front(), last = usages.back();
  MESSAGE("heap ", first.heap, " to ", last.heap, "; resident ", first.resident, " to ", last.resident,
          "; descriptors ", first.descriptors, " to ", last.descriptors, "; processes ", first.processes,
          " to ", last.processes);
  // Each thread's cache of freed blocks counts as used. One byte for each launch would be ten million.
  CHECK(last.heap - first.heap < 256 << 10);
  CHECK(last.resident - first.resident < 1 << 20);
  CHECK(last.descriptors <= first.descriptors);
  CHECK(last.processes <= first.processes);
}

}  // namespace
}  // namespace hone::testing
