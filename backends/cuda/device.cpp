#include <dlfcn.h>
#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "backends/architectures.h"
#include "backends/cubin.h"
#include "backends/cuda/address_range.h"
#include "backends/cuda/backend.h"
#include "backends/cuda/occupancy.h"
#include "backends/cuda/scratch.h"
#include "backends/cuda/tensor_map.h"
#include "backends/cuda/textures.h"
#include "backends/cuda/utilities.h"
#include "backends/cuda/variables.h"
#include "backends/cuda/virtual_memory.h"

namespace hone::backend::cuda {
namespace {

DeviceInfo describe(const Gpu& gpu) {
  const auto limit = [&](CUdevice_attribute which) {
    return static_cast<std::uint32_t>(gpu.attribute(which));
  };
  std::array<char, 256> name{};
  gpu.api.device_name(name.data(), static_cast<int>(name.size()) - 1, gpu.handle);
  const int processors = gpu.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  const int cc = 10 * gpu.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                 gpu.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  const DeviceInfo architecture = describe_architecture(cc);
  int driver_version = 0;
  gpu.api.version(&driver_version);
  return {
      .model = fmt::format("{}, {} processors", name.data(), processors),
      .target = architecture.target,
      .cc = cc,
      .driver_version = driver_version,
      .processors = processors,
      .max_shared = limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
      .max_cluster = gpu.attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0 ? architecture.max_cluster : 1,
      .max_threads = limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
      .max_block = {limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
      .max_grid = {limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   limit(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)}};
}

/// As CUDA_VISIBLE_DEVICES takes it.
std::string unique_name(const Gpu& gpu) {
  CUuuid own{}, whole{};
  gpu.api.device_uuid(&own, gpu.handle);
  gpu.api.gpu_uuid(&whole, gpu.handle);
  std::string name = std::memcmp(&own, &whole, sizeof own) == 0 ? "GPU" : "MIG";
  for (std::size_t i = 0; i < sizeof own.bytes; ++i) {
    const bool begins_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    name += fmt::format("{}{:02x}", begins_group ? "-" : "", static_cast<unsigned char>(own.bytes[i]));
  }
  return name;
}

/// Memory dies with its context, and its address may then be given to someone else. Its id never is.
struct Allocation {
  CUcontext context = nullptr;
  unsigned long long id = 0;
  bool operator==(const Allocation&) const = default;
};

/// Empty if there is none.
Allocation allocation_at(const Driver& api, const void* memory) {
  Allocation found;
  std::array attributes{CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, 2> answers{&found.context, &found.id};
  api.pointer_attributes.attempt(answers.size(), attributes.data(), answers.data(), device_address(memory));
  return found;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : gpu_(ordinal), api_(gpu_.api), info_(describe(gpu_)), utilities_(gpu_) {}

  const DeviceInfo& info() const override { return info_; }

  DeviceAddress address() const override {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(api_.symbols.get_address), &library);
    return {hone::Device::Kind::cuda, unique_name(gpu_), library.dli_fname};
  }

  int processors_for(StreamHandle stream) const override {
    int processors = green_processors(driver(), stream);
    // The thread's context may be on another GPU, and is then not the one that the launch runs in.
    if (processors != 0 && !gpu_.is_alone) {
      const CurrentContext context(gpu_, stream);
      processors = green_processors(api_, stream);
    }
    return processors != 0 ? processors : info_.processors;
  }

  ContextId context_of(StreamHandle stream) const override {
    const CurrentContext context(gpu_, stream);
    unsigned long long id = 0;
    api_.context_id(nullptr, &id);
    unsigned long long memory = id;
    if (green_processors(api_, stream) != 0) api_.context_id(gpu_.primary_context(), &memory);
    return {id, memory};
  }

  void* allocate(std::size_t bytes) override {
    const Scope scope(gpu_);
    CUdeviceptr address = 0;
    if (!api_.allocate.if_room(&address, std::max<std::size_t>(bytes, 1))) return nullptr;
    void* memory = reinterpret_cast<void*>(address);
    const Allocation allocation = allocation_at(api_, memory);
    const std::lock_guard lock(allocations_mutex_);
    allocations_.emplace(memory, allocation);
    return memory;
  }

  void release(void* memory) noexcept override {
    if (memory == nullptr || forked) return;
    const BesideCaptures relaxed(api_);
    const std::optional<Allocation> allocation = forget(memory);
    if (!allocation || *allocation != allocation_at(api_, memory)) return;
    // The driver waits for the work that is queued in the memory's context.
    const PushedContext context(api_, allocation->context);
    api_.release.attempt(device_address(memory));
  }

  std::optional<AddressRange> allocation_around(std::uint64_t address, std::uint64_t max_bytes) override {
    return cuda::allocation_around(gpu_, address, max_bytes);
  }

  std::size_t free_memory() override {
    const Scope scope(gpu_);
    std::size_t free = 0, total = 0;
    api_.memory_info(&free, &total);
    return free;
  }

  VirtualMemory* virtual_memory() override { return virtual_memory_.get(); }

  void* acquire_scratch(std::size_t bytes, StreamHandle stream) override {
    return scratch_.acquire(bytes, stream);
  }
  void release_scratch(void* memory, StreamHandle stream) noexcept override {
    scratch_.release(memory, stream);
  }

  void encode_tensor_map(TensorMap& map, void* address, const TensorMapLayout& layout,
                         StreamHandle stream) override {
    const CurrentContext context(gpu_, stream);
    encode(api_, map, address, layout);
  }

  void with_textures(std::span<Texture> textures, StreamHandle stream,
                     const std::function<void()>& launch) override {
    textures_.lend(textures, stream, launch);
  }

  void upload(void* to, const void* host, std::size_t bytes, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("copy from the host", stream);
    if (bytes != 0) api_.upload(device_address(to), host, bytes, stream);
    api_.stream_synchronize(stream);
  }

  void store(void* to, const void* host, std::size_t bytes, StreamHandle stream) override {
    const CurrentContext context(gpu_, stream);
    // The driver copies pageable memory aside at once, but a graph reads it whenever it runs.
    api_.upload(device_address(to), captures(stream) ? give_to_graph(host, bytes, stream) : host, bytes,
                stream);
  }

  void download(void* host, const void* from, std::size_t bytes, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("copy to the host", stream);
    if (bytes != 0) api_.download(host, device_address(from), bytes, stream);
    api_.stream_synchronize(stream);
  }

  void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    const CurrentContext context(gpu_, stream);
    if (bytes != 0) api_.copy(device_address(to), device_address(from), bytes, stream);
  }

  void fill(void* to, std::uint8_t byte, std::size_t bytes, StreamHandle stream) override {
    const CurrentContext context(gpu_, stream);
    if (bytes != 0) api_.fill(device_address(to), byte, bytes, stream);
  }

  void copy_all(std::span<const Move> moves, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("copy from the host", stream);
    utilities_.copy_all(moves, stream);
  }

  std::vector<std::uint64_t> digests(std::span<const Span> spans, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("compare memory", stream);
    return utilities_.digests(spans, stream);
  }

  std::vector<std::uint64_t> count_differences(std::span<const Sides> all, DType dtype,
                                               const std::optional<Bound>& bound,
                                               StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("compare memory", stream);
    return utilities_.count_differences(all, dtype, bound, stream);
  }

  void nudge(const Nudge& nudge, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    utilities_.nudge(nudge, stream);
  }

  ValueMaker* value_maker() override { return &utilities_; }

  std::shared_ptr<CUstream_st> create_stream() override {
    const Scope scope(gpu_);
    CUcontext context = nullptr;
    unsigned long long id = 0;
    CUstream stream = nullptr;
    api_.context_get(&context);
    api_.context_id(context, &id);
    api_.stream_create(&stream, CU_STREAM_NON_BLOCKING);
    return {stream, [this, context, id, kit = utilities_.keep_kit(stream)](CUstream ended) mutable {
              kit.reset();
              destroy_stream(ended, context, id);
            }};
  }

  std::shared_ptr<CUstream_st> create_stream_beside(StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    return create_stream();
  }

  std::shared_ptr<CUstream_st> branch_stream(StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("copy tensors for a tuning", stream);
    std::shared_ptr<CUstream_st> branch = create_stream();
    CUevent event = nullptr;
    api_.event_create(&event, CU_EVENT_DISABLE_TIMING);
    // The driver keeps an event until what waits for it has passed it.
    const std::shared_ptr<CUevent_st> owner(event,
                                            [this](CUevent ended) { api_.event_destroy.attempt(ended); });
    api_.event_record(event, stream);
    api_.stream_wait(branch.get(), event, 0);
    return branch;
  }

  void synchronize(StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("wait", stream);
    api_.stream_synchronize(stream);
  }

  bool is_capturing(StreamHandle stream) override {
    const CurrentContext context(gpu_, stream);
    return captures(stream);
  }

  std::unique_ptr<Function> load(const Artifact& artifact) override {
    if (!artifact.variables.empty()) return load_with_variables(gpu_, info_, artifact);
    const Scope scope(gpu_);
    return make_function(gpu_, info_, std::make_shared<Library>(gpu_, artifact.code), artifact.symbol);
  }

  Resources resources_of(const Function& function, const Artifact& artifact,
                         const Geometry& geometry) const override {
    Resources resources = Device::resources_of(function, artifact, geometry);
    read_cubin_resources(artifact.code, artifact.symbol, resources);
    resources.occupancy = occupancy_of(gpu_, info_, function, geometry, resources);
    return resources;
  }

  void prepare_for_trials() override {
    const Scope scope(gpu_);
    utilities_.prepare();
  }

  std::vector<double> time(int runs, const std::function<void()>& reset, const std::function<void()>& run,
                           bool cold, StreamHandle stream) override {
    const Scope scope(gpu_, stream);
    refuse_in_capture("time a kernel", stream);
    return utilities_.time(runs, reset, run, cold, stream);
  }

 private:
  /// Of several allocations that have had this address, the oldest goes first. So the memory is freed
  /// only when the last of their owners lets go, in whichever order they do.
  std::optional<Allocation> forget(void* memory) {
    const std::lock_guard lock(allocations_mutex_);
    const auto oldest = allocations_.lower_bound(memory);
    if (oldest == allocations_.end() || oldest->first != memory) return std::nullopt;
    return allocations_.extract(oldest).mapped();
  }

  void destroy_stream(CUstream stream, CUcontext context, unsigned long long context_id) const {
    if (forked) return;
    // A stream dies with its context, and its handle then dangles.
    unsigned long long id = 0;
    if (api_.context_id.attempt(context, &id) != CUDA_SUCCESS || id != context_id) return;
    const BesideCaptures relaxed(api_);
    const PushedContext pushed(api_, context);
    api_.stream_destroy.attempt(stream);
  }

  bool captures(CUstream stream) const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUresult result = api_.stream_is_capturing.attempt(stream, &status);
    // The legacy stream, while a stream that it would wait for is being captured.
    if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) return true;
    api_.stream_is_capturing.check(result);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  /// A copy that lasts as long as the graph that `stream` is captured into, and its executables.
  const void* give_to_graph(const void* host, std::size_t bytes, CUstream stream) const {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture = 0;
    CUgraph graph = nullptr;
    api_.capture_info(stream, &status, &capture, &graph, nullptr, nullptr);
    if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE) fail("a launch", CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    auto copy = std::make_unique<std::string>(static_cast<const char*>(host), bytes);
    CUuserObject object = nullptr;
    api_.user_object_create(
        &object, copy.get(), [](void* ended) { delete static_cast<std::string*>(ended); }, 1,
        CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    const std::string* kept = copy.release();
    api_.graph_retain(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    return kept->data();
  }

  /// The driver would refuse too, but it would break the capture.
  void refuse_in_capture(const char* action, CUstream stream) const {
    if (!captures(stream)) return;
    throw DeviceError(fmt::format(
        "cannot {} on a stream that a graph capture involves; do it before the capture, or on another stream",
        action));
  }

  const Gpu gpu_;
  const Driver& api_;
  const DeviceInfo info_;
  Utilities utilities_;
  const std::unique_ptr<VirtualMemory> virtual_memory_ = virtual_memory_of(gpu_);
  ScratchPool scratch_{gpu_};
  TexturePool textures_{gpu_};
  std::mutex allocations_mutex_;
  std::multimap<void*, Allocation> allocations_;
};

// One for each index that a hone::Device can hold. They are never destroyed: buffers and kernels in
// the application's statics may outlive ours.
constinit std::array<std::atomic<Device*>, 256> devices{};

}  // namespace

Device& open_device(int ordinal) {
  driver();  // Throws in the child of a fork, even for a device that is open.
  std::atomic<Device*>& slot = devices.at(static_cast<std::size_t>(ordinal));
  Device* known = slot;
  if (known != nullptr) return *known;
  auto made = std::make_unique<CudaDevice>(ordinal);
  return slot.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace hone::backend::cuda
