// Lays blocks out in memory, and runs them on the calling thread.
#pragma once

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
  /// Blocks in a unit, and threads in a block.
  std::uint32_t unit_size() const { return unit_size_; }
  std::uint32_t threads() const { return threads_; }
  bool may_wait() const { return kernel_.places != nullptr; }
  /// Whether all units must be kept at once, since they may wait for each other.
  bool are_resident() const { return may_wait() && model_.is_cooperative != 0; }
  /// How many adjacent units had best run together.
  std::uint64_t batch() const { return batch_; }

  /// The memory that a batch needs.
  std::size_t bytes() const { return bytes_for(may_wait() ? batch_ : 1); }
  /// The memory that this many units need, at `max_alignment`.
  std::size_t bytes_for(std::uint64_t units) const {
    return units * unit_size_ * block_bytes_ + max_alignment;
  }

  /// Runs units to their end, in `bytes()` of memory.
  void run_without_waits(std::uint64_t first, std::uint64_t end, std::byte* memory) const;

  /// Makes the blocks of `count` units in `memory`, at their start.
  std::span<Scheduler> start(std::uint64_t first, std::uint64_t count, std::byte* memory) const;
  /// Makes as many others in their place.
  void restart(std::span<Scheduler> blocks, std::uint64_t unit) const;
  /// What `start` was given.
  static std::byte* memory_of(std::span<Scheduler> blocks) { return blocks[0].shared() - max_alignment; }
  /// Runs the blocks of some units until they need others: `poll`, `grid`, or `nothing` at their end.
  Wait advance(std::span<Scheduler> blocks) const;

 private:
  Block place_block(std::byte* shared, std::byte* rest) const;
  std::array<std::uint32_t, 3> index_of(std::uint64_t unit, std::uint32_t rank) const;

  const KernelRecord& kernel_;
  /// All but a block's index and memory.
  Block model_;
  std::uint32_t threads_;
  std::uint32_t unit_size_ = 1;
  std::uint64_t units_;
  std::uint64_t batch_ = 1;
  /// Bytes of the arrays of `Block`, in its order, from `locals` on.
  std::array<std::size_t, 6> parts_{};
  /// Those, the shared memory and the Scheduler.
  std::size_t block_bytes_;
};

}  // namespace hone::backend::cpu
