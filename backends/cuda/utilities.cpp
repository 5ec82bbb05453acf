#include "backends/cuda/utilities.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace hone::backend::cuda {
namespace {

using namespace std::chrono_literals;

constexpr const char* utilities_ptx =
#include "utilities.ptx.inc"
    ;

/// The events around each timed run.
class Events {
 public:
  explicit Events(const Driver& api) : api_(api) {}
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() {
    for (CUevent event : events_) {
      if (event != nullptr) api_.event_destroy.attempt(event);
    }
  }

  void create(std::size_t runs) {
    events_.resize(2 * runs);
    for (CUevent& event : events_) api_.event_create(&event, CU_EVENT_DEFAULT);
  }
  CUevent start(std::size_t run) const { return events_[2 * run]; }
  CUevent stop(std::size_t run) const { return events_[2 * run + 1]; }

 private:
  const Driver& api_;
  std::vector<CUevent> events_;
};

/// Memory whose overwriting pushes all else out of the L2 cache.
class Flusher {
 public:
  Flusher(const Gpu& gpu, bool is_wanted) : api_(gpu.api) {
    if (!is_wanted) return;
    // Twice its size, since the cache does not evict strictly by age.
    bytes_ = 2 * static_cast<std::size_t>(gpu.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    // On a GPU that is nearly full, a partial flush is better than no times at all.
    for (constexpr std::size_t least = 4096; bytes_ >= least; bytes_ /= 2) {
      CUdeviceptr memory = 0;
      const CUresult result = api_.allocate.attempt(&memory, bytes_);
      if (result == CUDA_ERROR_OUT_OF_MEMORY) continue;
      api_.allocate.check(result);
      memory_ = memory;
      return;
    }
  }
  Flusher(const Flusher&) = delete;
  Flusher& operator=(const Flusher&) = delete;
  ~Flusher() {
    if (memory_ != 0) api_.release.attempt(memory_);
  }

  void flush(CUstream stream) const {
    if (memory_ != 0) api_.fill(memory_, 0, bytes_, stream);
  }

 private:
  const Driver& api_;
  CUdeviceptr memory_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

const Library& Utilities::library() {
  const std::lock_guard lock(library_mutex_);
  if (!library_) library_.emplace(gpu_, utilities_ptx);
  return *library_;
}

bool Utilities::equal(const void* left, const void* right, std::size_t bytes, CUstream stream) {
  if (bytes == 0) return true;
  CUkernel compare = library().kernel("hone_compare");
  CUdeviceptr flag = library().variable("hone_differs");
  std::uint64_t words = bytes / 16;
  std::array<void*, 4> parameters{&left, &right, &words, &flag};

  // Enough threads to fill every multiprocessor; they stride over the rest.
  constexpr std::uint32_t threads = 256;
  const auto resident =
      static_cast<std::uint64_t>(gpu_.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) * 8;
  const auto blocks = static_cast<std::uint32_t>(std::min(resident, (words + threads - 1) / threads));

  const std::lock_guard lock(flag_mutex_);
  std::uint32_t differs = 1;
  gpu_.api.fill(flag, 0, sizeof differs, stream);
  launch(gpu_, compare, {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}, parameters.data(), stream);
  gpu_.api.download(&differs, flag, sizeof differs, stream);
  gpu_.api.stream_synchronize(stream);
  return differs == 0;
}

std::vector<double> Utilities::time(int runs, const std::function<void()>& reset,
                                    const std::function<void()>& run, bool cold, CUstream stream) {
  if (runs <= 0) return {};
  const Driver& api = gpu_.api;
  std::vector<double> times(static_cast<std::size_t>(runs));
  CUkernel delay = library().kernel("hone_delay");
  const Flusher flusher(gpu_, cold);
  Events events(api);
  events.create(times.size());

  // An idle GPU would pass the first event at once, and then time its wait for the host. So a delay
  // holds it back for longer than the host needs to queue a run: the least seen so far, with a margin.
  std::chrono::nanoseconds queuing = 200us;
  for (std::size_t i = 0; i < times.size(); ++i) {
    reset();
    flusher.flush(stream);
    auto nanoseconds = static_cast<std::uint64_t>((2 * queuing + 20us).count());
    void* parameter = &nanoseconds;
    launch(gpu_, delay, {}, &parameter, stream);

    const auto began = std::chrono::steady_clock::now();
    api.event_record(events.start(i), stream);
    run();
    api.event_record(events.stop(i), stream);
    queuing = std::min<std::chrono::nanoseconds>(queuing, std::chrono::steady_clock::now() - began);
  }
  api.stream_synchronize(stream);

  for (std::size_t i = 0; i < times.size(); ++i) {
    float milliseconds = 0;
    api.event_elapsed(&milliseconds, events.start(i), events.stop(i));
    times[i] = 1000.0 * milliseconds;
  }
  return times;
}

}  // namespace hone::backend::cuda
