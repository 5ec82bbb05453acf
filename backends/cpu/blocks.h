// Gives blocks their memory, and runs them on the calling thread.
#pragma once

#include <atomic>
#include <span>

#include "backends/cpu/abi.h"
#include "backends/cpu/scheduler.h"
#include "backends/device.h"

namespace hone::backend::cpu {

/// The blocks of one launch, in units that one core runs whole: clusters, or single blocks.
class Blocks {
 public:
  /// `arguments` are gathered.
  Blocks(const KernelRecord& kernel, const Geometry& geometry, const std::byte* arguments);

  std::uint64_t units() const { return units_; }
  /// Whether all units must be kept at once, since they may wait for each other.
  bool are_resident() const { return kernel_.places != nullptr && model_.is_cooperative != 0; }
  /// How many adjacent units `run` would like to be given at a time.
  std::uint64_t batch() const { return batch_; }

  /// The memory that this many units need, at `max_alignment`.
  std::size_t bytes_for(std::uint64_t units) const {
    return units * unit_size_ * block_bytes_ + max_alignment;
  }

  /// Runs units to their end, or until `has_failed`. `memory` has room for `batch()` of them.
  void run(std::uint64_t first, std::uint64_t end, std::byte* memory,
           const std::atomic<bool>& has_failed) const;

  /// Makes the blocks of `count` units in `memory`, at their start.
  std::span<Scheduler> start(std::uint64_t first, std::uint64_t count, std::byte* memory) const;
  /// Runs the blocks of some units until they need others: `poll`, `grid`, or `nothing` at their end.
  Wait advance(std::span<Scheduler> blocks) const;

 private:
  Block place_block(std::byte* shared, std::byte* rest) const;
  std::array<std::uint32_t, 3> index_of(std::uint64_t unit, std::uint32_t rank) const;
  void restart(std::span<Scheduler> blocks, std::uint64_t unit) const;
  void run_without_waits(std::uint64_t first, std::uint64_t end, std::byte* memory) const;

  const KernelRecord& kernel_;
  /// All but a block's index and memory.
  Block model_;
  std::uint32_t threads_;
  /// Blocks in a unit.
  std::uint32_t unit_size_ = 1;
  std::uint64_t units_;
  std::uint64_t batch_ = 1;
  /// Bytes of the arrays of `Block`, in its order, from `locals` on.
  std::array<std::size_t, 6> parts_{};
  /// Those, the shared memory and the Scheduler.
  std::size_t block_bytes_;
};

}  // namespace hone::backend::cpu
