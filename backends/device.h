// The seam between the engine and a device: memory, loading, launching and timing.
#pragma once

#include <hone/device.h>
#include <hone/resources.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/bulk_work.h"
#include "backends/compiler.h"
#include "backends/virtual_memory.h"

struct CUstream_st;

namespace hone::backend {

/// Null is the default stream, and the CPU's only one.
using StreamHandle = CUstream_st*;

struct Geometry {
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  std::array<std::uint32_t, 3> block{1, 1, 1};
  /// Bytes of dynamic shared memory.
  std::uint32_t shared = 0;
  /// Blocks that run together and reach each other's shared memory. Each extent divides the grid's.
  std::array<std::uint32_t, 3> cluster{1, 1, 1};
  /// Whether all the blocks run together, so that they can wait for each other.
  bool is_cooperative = false;
  /// Whether it may begin before the kernel ahead of it in its stream has ended. A device may ignore this.
  bool may_start_early = false;

  std::uint32_t threads() const { return block[0] * block[1] * block[2]; }
  std::uint32_t cluster_blocks() const { return cluster[0] * cluster[1] * cluster[2]; }
  bool has_clusters() const { return (cluster[0] | cluster[1] | cluster[2]) != 1; }
};

struct DeviceInfo {
  /// What tuning records are specific to, such as "NVIDIA H200, 132 processors".
  std::string model;
  /// What binaries are specific to: "sm_90a", or a CPU's name and features.
  std::string target;
  /// Compute capability, 90 for 9.0; 0 for the CPU.
  int cc = 0;
  /// The newest CUDA that the driver supports, 12040 for 12.4; 0 for the CPU.
  int driver_version = 0;
  /// Multiprocessors, or cores that this process may use.
  int processors = 1;
  /// Bytes of static plus dynamic shared memory that a block can have.
  std::uint32_t max_shared = 0;
  /// Blocks in a cluster.
  int max_cluster = 1;
  /// The CPU has CUDA's limits, so that a kernel which runs there runs on a GPU.
  std::uint32_t max_threads = 1024;
  std::array<std::uint32_t, 3> max_block{1024, 1024, 64};
  std::array<std::uint32_t, 3> max_grid{0x7fffffff, 65535, 65535};
};

/// What leads another process to the same device, whatever its environment says.
struct DeviceAddress {
  hone::Device::Kind kind = hone::Device::Kind::cpu;
  /// "GPU-" or "MIG-", and then the UUID.
  std::string name;
  /// The driver's library.
  std::string driver;
};

/// What a variable holds during one launch: these bytes, then zeros.
struct Filling {
  const void* data = nullptr;
  std::size_t bytes = 0;
  /// Host memory is read before the launch returns, and the device's in stream order.
  bool is_on_host = false;
};

struct TensorMap;
struct TensorMapLayout;
struct Texture;

/// A loaded kernel. It may be launched from any thread, and unloads when destroyed, unless `is_captured`.
class Function {
 public:
  virtual ~Function() = default;

  /// `parameters[i]` points to the bytes of parameter i, perhaps without its alignment. The caller
  /// has checked `geometry` against the device's limits and with `fit`, and it is not empty. Once warm,
  /// takes no lock of hone's and allocates nothing. Throws DeviceError.
  virtual void launch(const Geometry& geometry, void** parameters, StreamHandle stream) const = 0;
  /// The launch of a kernel that has `Artifact::variables`, with a filling that fits each. No other launch
  /// sees these values, from whichever stream or thread: to that end it may lock, and wait for them.
  virtual void fill_and_launch(std::span<const Filling> /*fillings*/, const Geometry& geometry,
                               void** parameters, StreamHandle stream) const {
    launch(geometry, parameters, stream);
  }

  // These two ignore the grid, and a launch may call them: they take no lock of hone's and allocate nothing.
  // The defaults are the CPU's, where the blocks that are under way take turns.

  /// Blocks that one processor runs at once, clusters aside. On the CPU, enough to even out the load.
  virtual std::uint32_t occupancy(const Geometry& /*geometry*/) const { return 2; }
  /// Blocks that the device holds at once, in whole clusters. On the CPU, more than any GPU does.
  virtual std::uint32_t resident_blocks(const Geometry& geometry) const {
    return (1U << 20) / (geometry.threads() * geometry.cluster_blocks()) * geometry.cluster_blocks();
  }

  /// Whether a launch has gone into a graph. Its code then stays loaded until the process ends.
  virtual bool is_captured() const { return false; }
  /// The same from now on, since a graph uses its variables.
  virtual void keep_loaded() const {}

  /// Where one of its variables is, in the context of `stream`. Not for a kernel with `Artifact::variables`.
  virtual void* address_of(const std::string& /*symbol*/, StreamHandle /*stream*/) const { return nullptr; }

  /// Threads in a block, given the kernel's registers and launch bounds.
  std::uint32_t max_threads = 0;
  /// The device's limit less the kernel's static shared memory.
  std::uint32_t max_dynamic_shared = 0;
  /// The kernel's own `__cluster_dims__`.
  std::optional<std::array<std::uint32_t, 3>> required_cluster;
};

struct AddressRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  auto operator<=>(const AddressRange&) const = default;
};

/// Makes seeded values on a GPU, in stream order. Floats are of f16, bf16, f32 or f64.
class ValueMaker {
 public:
  virtual ~ValueMaker() = default;

  virtual void draw(const Draw& draw, StreamHandle stream) = 0;
  /// The least and the greatest of the finite floats, if there are any.
  virtual std::optional<std::array<double, 2>> extremes(std::span<const Span> spans, DType dtype,
                                                        StreamHandle stream) = 0;
  /// Multiplies the distance of each finite float from `middle`.
  virtual void scale(std::span<std::byte> floats, DType dtype, double middle, double factor,
                     StreamHandle stream) = 0;
};

/// Each number belongs to one context for the life of the process.
struct ContextId {
  std::uint64_t id = 0;
  /// That of the context whose memory it uses: the primary one for a green context, else its own.
  std::uint64_t memory = 0;
};

/// One device. Safe to use from many threads; failures throw DeviceError.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual DeviceAddress address() const { return {}; }
  /// The processors that work in `stream` is confined to: fewer than the device's in a green context. Takes
  /// no lock of hone's and allocates nothing.
  virtual int processors_for(StreamHandle /*stream*/) const { return info().processors; }

  /// The context that work in `stream` runs in. Takes no lock of hone's and allocates nothing.
  virtual ContextId context_of(StreamHandle /*stream*/) const { return {}; }

  /// Aligned to 256 bytes, and not initialized. Null if the device has too little memory.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual std::size_t free_memory() = 0;
  /// All the memory that a pointer to `address` may lead to, whoever allocated it. None if the device cannot
  /// tell, if that is not its own memory, or if it has more than `max_bytes`.
  virtual std::optional<AddressRange> allocation_around(std::uint64_t /*address*/,
                                                        std::uint64_t /*max_bytes*/) {
    return std::nullopt;
  }

  /// Null if a GPU's driver has none, and for the CPU, whose memory is the host's.
  virtual VirtualMemory* virtual_memory() { return nullptr; }

  /// Like `allocate`, but for the work that this thread queues in `stream` before `release_scratch`, which
  /// need not wait for that work. Both go into a graph capture. Once warm, they take no lock of hone's and
  /// call no malloc.
  virtual void* acquire_scratch(std::size_t bytes, StreamHandle /*stream*/) { return allocate(bytes); }
  virtual void release_scratch(void* memory, StreamHandle /*stream*/) noexcept { release(memory); }

  /// The caller has checked `layout` against the limits, which none meets on a device without tensor maps.
  virtual void encode_tensor_map(TensorMap& /*map*/, void* /*address*/, const TensorMapLayout& /*layout*/,
                                 StreamHandle /*stream*/) {}

  /// Sets the object of each, for the one launch that `launch` makes in `stream`. A GPU locks meanwhile.
  virtual void with_textures(std::span<Texture> textures, StreamHandle stream,
                             const std::function<void()>& launch);

  /// Copies between host and device are ordered in `stream`, and complete when they return.
  virtual void upload(void* to, const void* host, std::size_t bytes, StreamHandle stream) = 0;
  virtual void download(void* host, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  /// These two are queued in `stream`. The two ranges of a copy do not overlap.
  virtual void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  virtual void fill(void* to, std::uint8_t byte, std::size_t bytes, StreamHandle stream) = 0;

  // Bulk work, in stream order. The defaults are for memory that the host can read. A GPU gives each span,
  // and each of the sides, to one block of threads, so none should be much above 100 KiB.

  /// Queues copies, of which none writes what another reads or writes.
  virtual void copy_all(std::span<const Move> moves, StreamHandle stream);
  /// Equal bytes have equal digests, if their addresses are equal modulo 16.
  virtual std::vector<std::uint64_t> digests(std::span<const Span> spans, StreamHandle stream);
  /// For each, how many elements have other bits than the reference's. A device may leave out the floats
  /// whose difference is finite and within `bound`. The dtype is not opaque.
  virtual std::vector<std::uint64_t> count_differences(std::span<const Sides> all, DType dtype,
                                                       const std::optional<Bound>& bound,
                                                       StreamHandle stream);
  /// Queues it. The same nudge moves the same elements in the same way.
  virtual void nudge(const Nudge& nudge, StreamHandle stream);
  /// Null where the host has to make them.
  virtual ValueMaker* value_maker() { return nullptr; }

  /// A stream that does not wait for the default one. Null on the CPU. What `time` allocates for such a
  /// stream is kept until the stream goes; for any other, it is freed at each call.
  virtual std::shared_ptr<CUstream_st> create_stream() = 0;
  /// The same in the context of `stream`, which may be capturing.
  virtual std::shared_ptr<CUstream_st> create_stream_beside(StreamHandle /*stream*/) {
    return create_stream();
  }
  /// A new stream whose work follows all that `stream` has queued so far.
  virtual std::shared_ptr<CUstream_st> branch_stream(StreamHandle stream) {
    synchronize(stream);
    return create_stream();
  }
  virtual void synchronize(StreamHandle stream) = 0;
  /// Whether work sent to `stream` would go into, or break, a graph capture.
  virtual bool is_capturing(StreamHandle stream) = 0;

  /// Loads at once, not at the first launch. Safe while streams are being captured.
  virtual std::unique_ptr<Function> load(const Artifact& artifact) = 0;

  /// What a launch of `function`, loaded from `artifact`, would take. The geometry need not fit it.
  virtual Resources resources_of(const Function& function, const Artifact& /*artifact*/,
                                 const Geometry& geometry) const {
    return {geometry.threads(), info().max_shared - function.max_dynamic_shared, geometry.shared};
  }

  /// Does now the slow part of the first bulk work or `time`.
  virtual void prepare_for_trials() {}

  /// Calls `reset`, then `run`, `runs` times; both queue work in `stream`. Returns the microseconds
  /// that each `run` took on the device. With `cold`, a GPU's L2 cache is flushed before each.
  virtual std::vector<double> time(int runs, const std::function<void()>& reset,
                                   const std::function<void()>& run, bool cold, StreamHandle stream) = 0;

  /// Queues a copy of a few KiB of pageable memory, which is read before this returns. It goes into a graph
  /// capture. Outside one, it takes no lock of hone's and calls no malloc.
  virtual void store(void* to, const void* host, std::size_t bytes, StreamHandle stream) {
    upload(to, host, bytes, stream);
  }
};

}  // namespace hone::backend
