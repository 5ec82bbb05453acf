// One thread's part in a launch whose blocks need not all be kept at once.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "backends/cpu/blocks.h"

namespace hone::backend::cpu {

/// The first address in `memory` at `max_alignment`.
std::byte* aligned(void* memory);

class HeapMemory {
 public:
  /// Not initialized. Throws DeviceError.
  explicit HeapMemory(std::size_t bytes);
  std::byte* get() const { return aligned(memory_.get()); }

 private:
  std::unique_ptr<std::byte[]> memory_;
};

/// On a GPU many blocks run at once, and some kernels count on that without saying so. So blocks that poll
/// for long are parked, and the next ones start beside them.
class Runner {
 public:
  /// `memory` is null, or aligned and has `blocks.bytes()`.
  Runner(const Blocks& blocks, std::byte* memory, const std::atomic<bool>& has_failed)
      : blocks_(blocks), memory_(memory), has_failed_(has_failed) {}

  /// Runs units until each has ended or is parked.
  void run(std::uint64_t first, std::uint64_t end);
  /// Runs the parked ones to their end.
  void finish();

 private:
  std::byte* memory();
  /// Returns whether they have ended.
  bool poll(std::span<Scheduler> blocks, unsigned times);
  void poll_parked();

  const Blocks& blocks_;
  std::byte* memory_;
  const std::atomic<bool>& has_failed_;
  /// What `memory_` holds.
  std::span<Scheduler> current_;
  std::vector<std::span<Scheduler>> parked_;
  /// Of parked blocks that have ended.
  std::vector<std::byte*> spare_;
  std::vector<HeapMemory> heap_;
};

}  // namespace hone::backend::cpu
