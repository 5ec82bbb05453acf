#include "backends/cpu/function.h"

#include <alloca.h>
#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <span>

#include "backends/cpu/abi.h"
#include "backends/cpu/float_environment.h"

namespace hone::backend::cpu {
namespace {

/// More pieces even out uneven blocks better; each costs an atomic operation.
constexpr std::uint64_t pieces_per_lane = 4;

/// A thread's share of the blocks. The same lane gets the same share at each launch, and so finds its
/// data in its cache; a thread that is done takes pieces from the other lanes.
struct alignas(64) Lane {
  std::uint64_t next;
  std::uint64_t end;
};

struct Launch {
  const KernelRecord& kernel;
  void** parameters;
  std::array<std::uint32_t, 6> extents;
  std::uint32_t shared_bytes;
  std::uint64_t blocks;
  /// Empty if the calling thread runs all the blocks.
  std::span<Lane> lanes;
  std::uint64_t piece = 0;
  std::atomic<const char*> failure = nullptr;
};

/// The way out of a kernel that fails. Kernels own nothing that would need unwinding.
struct Escape {
  std::jmp_buf place;
  Launch* launch;
};
thread_local Escape* escape = nullptr;

[[noreturn]] void fail(const char* message) {
  escape->launch->failure = message;
  std::longjmp(escape->place, 1);
}

/// Blocks are numbered with x varying fastest.
void run_blocks(const Launch& launch, std::uint64_t first, std::uint64_t end, void* shared) {
  const std::uint32_t width = launch.extents[0], height = launch.extents[1];
  while (first < end) {
    const std::uint64_t row = first < width ? 0 : first / width;
    const std::uint64_t z = row < height ? 0 : row / height;
    const std::uint64_t x = first - row * width, count = std::min(end - first, width - x);
    launch.kernel.run(launch.parameters, launch.extents.data(), x, x + count, row - z * height, z, shared);
    first += count;
  }
}

void run_pieces(const Launch& launch, unsigned own_lane, void* shared) {
  for (std::size_t step = 0; step < launch.lanes.size(); ++step) {
    Lane& lane = launch.lanes[(own_lane + step) % launch.lanes.size()];
    const std::atomic_ref next(lane.next);
    while (next.load(std::memory_order_relaxed) < lane.end &&
           launch.failure.load(std::memory_order_relaxed) == nullptr) {
      const std::uint64_t first = next.fetch_add(launch.piece, std::memory_order_relaxed);
      run_blocks(launch, first, std::min(first + launch.piece, lane.end), shared);
    }
  }
}

void run_lane(void* context, unsigned lane) {
  Launch& launch = *static_cast<Launch*>(context);
  const DefaultFloatEnvironment environment;
  std::size_t room = launch.shared_bytes + shared_alignment;
  void* memory = alloca(room);
  void* const shared = std::align(shared_alignment, launch.shared_bytes, memory, room);
  Escape here;
  here.launch = &launch;
  escape = &here;
  if (setjmp(here.place) == 0) {
    if (launch.lanes.empty()) {
      run_blocks(launch, 0, launch.blocks, shared);
    } else {
      run_pieces(launch, lane, shared);
    }
  }
  escape = nullptr;
}

class CpuFunction final : public Function {
 public:
  CpuFunction(const Runtime& runtime, const Artifact& artifact, unsigned processors)
      : runtime_(runtime), lanes_(std::min(processors, max_lanes)) {
    const auto lock = lock_against_fork();
    object_ = runtime.link(artifact, fail);
    kernel_ = *static_cast<const KernelRecord*>(object_->address);
    max_threads = kernel_.max_threads;
    max_dynamic_shared = max_shared_bytes - kernel_.static_shared;
  }

  ~CpuFunction() override {
    const auto lock = lock_against_fork();
    object_.reset();
  }

  void launch(const Geometry& geometry, void** parameters, StreamHandle /*stream*/) const override {
    const auto &grid = geometry.grid, &block = geometry.block;
    Launch launch{.kernel = kernel_,
                  .parameters = parameters,
                  .extents = {grid[0], grid[1], grid[2], block[0], block[1], block[2]},
                  .shared_bytes = kernel_.static_shared + geometry.shared,
                  .blocks = std::uint64_t{grid[0]} * grid[1] * grid[2]};
    if (launch.blocks > 1 && lanes_ > 1 && can_spread()) {
      spread(launch);
    } else {
      run_lane(&launch, 0);
    }
    if (const char* failure = launch.failure.load(std::memory_order_relaxed)) {
      throw DeviceError(fmt::format("{}; the launch stopped there, so its outputs are incomplete", failure));
    }
  }

 private:
  // Out of line, so that a launch of one block does not pay for this frame.
  [[gnu::noinline]] void spread(Launch& launch) const {
    std::array<Lane, max_lanes> lanes;
    const auto count = static_cast<unsigned>(std::min<std::uint64_t>(lanes_, launch.blocks));
    const std::uint64_t share = launch.blocks / count, extra = launch.blocks % count;
    std::uint64_t first = 0;
    for (unsigned i = 0; i < count; ++i) {
      lanes[i] = {.next = first, .end = first + share + (i < extra ? 1 : 0)};
      first = lanes[i].end;
    }
    launch.lanes = std::span(lanes).first(count);
    launch.piece = (share + pieces_per_lane - 1) / pieces_per_lane;
    runtime_.spread(count, run_lane, &launch);
    launch.lanes = {};
  }

  const Runtime& runtime_;
  unsigned lanes_;
  std::unique_ptr<LinkedObject> object_;
  KernelRecord kernel_{};
};

}  // namespace

std::unique_ptr<Function> load_function(const Runtime& runtime, const Artifact& artifact,
                                        unsigned processors) {
  return std::make_unique<CpuFunction>(runtime, artifact, processors);
}

}  // namespace hone::backend::cpu
