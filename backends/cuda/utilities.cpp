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

/// The most that the host is expected to need to queue one run.
constexpr std::chrono::nanoseconds longest_queuing = 200us;

}  // namespace

class Utilities::Kit {
 public:
  explicit Kit(const Gpu& gpu) : gpu_(gpu), api_(gpu.api) {
    api_.context_get(&context_);
    api_.context_id(context_, &context_id_);
  }
  Kit(const Kit&) = delete;
  Kit& operator=(const Kit&) = delete;
  ~Kit() {
    if (forked || (events_.empty() && flush_memory_ == 0) || !has_context()) return;
    const BesideCaptures relaxed(api_);
    const PushedContext pushed(api_, context_);
    for (CUevent event : events_) api_.event_destroy.attempt(event);
    if (flush_memory_ != 0) api_.release.attempt(flush_memory_);
  }

  /// All that this holds dies with its context.
  bool has_context() const {
    unsigned long long id = 0;
    return api_.context_id.attempt(context_, &id) == CUDA_SUCCESS && id == context_id_;
  }

  void reserve_events(std::size_t runs) {
    events_.reserve(2 * runs);
    while (events_.size() < 2 * runs) {
      CUevent event = nullptr;
      api_.event_create(&event, CU_EVENT_DEFAULT);
      events_.push_back(event);
    }
  }
  CUevent start(std::size_t run) const { return events_[2 * run]; }
  CUevent stop(std::size_t run) const { return events_[2 * run + 1]; }

  /// Allocates memory whose overwriting pushes all else out of the L2 cache.
  void reserve_flush_memory() {
    if (flush_memory_ != 0) return;
    // Twice its size, since the cache does not evict strictly by age.
    flush_bytes_ = 2 * static_cast<std::size_t>(gpu_.attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE));
    // On a GPU that is nearly full, a partial flush is better than no times at all.
    for (constexpr std::size_t least = 4096; flush_bytes_ >= least; flush_bytes_ /= 2) {
      CUdeviceptr memory = 0;
      if (!api_.allocate.if_room(&memory, flush_bytes_)) continue;
      flush_memory_ = memory;
      return;
    }
  }
  void flush(CUstream stream) const {
    if (flush_memory_ != 0) api_.fill(flush_memory_, 0, flush_bytes_, stream);
  }

  /// Held for a whole `time`, which alone uses all but the next two.
  std::mutex timing;
  /// These two are guarded by the utilities' `flag_mutex_`.
  CUkernel compare = nullptr;
  CUdeviceptr flag = 0;
  CUkernel delay = nullptr;
  /// What the latest call took to queue its first run, which is its slowest.
  std::chrono::nanoseconds first_queuing = longest_queuing;

 private:
  const Gpu& gpu_;
  const Driver& api_;
  CUcontext context_ = nullptr;
  unsigned long long context_id_ = 0;
  std::vector<CUevent> events_;
  CUdeviceptr flush_memory_ = 0;
  std::size_t flush_bytes_ = 0;
};

std::shared_ptr<Utilities::Kit> Utilities::keep_kit(CUstream stream) {
  auto kit = std::make_shared<Kit>(gpu_);
  const std::lock_guard lock(kits_mutex_);
  std::erase_if(kits_, [](const auto& entry) { return entry.second.expired(); });
  kits_[stream] = kit;
  return kit;
}

std::shared_ptr<Utilities::Kit> Utilities::kit_for(CUstream stream) {
  std::shared_ptr<Kit> kit;
  {
    const std::lock_guard lock(kits_mutex_);
    if (const auto kept = kits_.find(stream); kept != kits_.end()) kit = kept->second.lock();
  }
  // The handle of a stream that died with its context may since have been given to another.
  return kit && kit->has_context() ? kit : std::make_shared<Kit>(gpu_);
}

void Utilities::prepare() {
  library().kernel("hone_compare");
  library().kernel("hone_delay");
}

const Library& Utilities::library() {
  const std::lock_guard lock(library_mutex_);
  if (!library_) library_.emplace(gpu_, utilities_ptx);
  return *library_;
}

bool Utilities::equal(const void* left, const void* right, std::size_t bytes, CUstream stream) {
  if (bytes == 0) return true;
  const std::shared_ptr<Kit> kit = kit_for(stream);
  const std::lock_guard lock(flag_mutex_);
  if (kit->compare == nullptr) kit->compare = library().kernel("hone_compare");
  if (kit->flag == 0) kit->flag = library().variable("hone_differs");
  CUdeviceptr flag = kit->flag;
  std::uint64_t words = bytes / 16;
  std::array<void*, 4> parameters{&left, &right, &words, &flag};

  // Enough threads to fill every multiprocessor; they stride over the rest.
  constexpr std::uint32_t threads = 256;
  const auto resident =
      static_cast<std::uint64_t>(gpu_.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)) * 8;
  const auto blocks = static_cast<std::uint32_t>(std::min(resident, (words + threads - 1) / threads));

  std::uint32_t differs = 1;
  gpu_.api.fill(flag, 0, sizeof differs, stream);
  launch(gpu_, kit->compare, {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}, parameters.data(), stream);
  gpu_.api.download(&differs, flag, sizeof differs, stream);
  gpu_.api.stream_synchronize(stream);
  return differs == 0;
}

std::vector<double> Utilities::time(int runs, const std::function<void()>& reset,
                                    const std::function<void()>& run, bool cold, CUstream stream) {
  if (runs <= 0) return {};
  const Driver& api = gpu_.api;
  std::vector<double> times(static_cast<std::size_t>(runs));
  const std::shared_ptr<Kit> kit = kit_for(stream);
  const std::lock_guard lock(kit->timing);
  if (kit->delay == nullptr) kit->delay = library().kernel("hone_delay");
  if (cold) kit->reserve_flush_memory();
  kit->reserve_events(times.size());

  // An idle GPU would pass the first event at once, and then time its wait for the host. So a delay
  // holds it back for longer than the host needs to queue a run: the least seen so far, with a margin.
  std::chrono::nanoseconds queuing = kit->first_queuing;
  for (std::size_t i = 0; i < times.size(); ++i) {
    reset();
    if (cold) kit->flush(stream);
    auto nanoseconds = static_cast<std::uint64_t>((2 * queuing + 20us).count());
    void* parameter = &nanoseconds;
    launch(gpu_, kit->delay, {}, &parameter, stream);

    const auto began = std::chrono::steady_clock::now();
    api.event_record(kit->start(i), stream);
    run();
    api.event_record(kit->stop(i), stream);
    const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - began;
    if (i == 0) kit->first_queuing = std::min(taken, longest_queuing);
    queuing = std::min(i == 0 ? longest_queuing : queuing, taken);
  }
  api.stream_synchronize(stream);

  for (std::size_t i = 0; i < times.size(); ++i) {
    float milliseconds = 0;
    api.event_elapsed(&milliseconds, kit->start(i), kit->stop(i));
    times[i] = 1000.0 * milliseconds;
  }
  return times;
}

}  // namespace hone::backend::cuda
