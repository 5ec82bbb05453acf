// Runs the threads of one block of a kernel that waits.
#pragma once

#include <string>

#include "backends/cpu/abi.h"

namespace hone::backend::cpu {

/// Owns nothing, so that a failing kernel may jump past it.
class Scheduler {
 public:
  /// `block` has its memory.
  Scheduler(const KernelRecord& kernel, const Block& block);

  /// Puts all the threads at the kernel's start.
  void start(std::array<std::uint32_t, 3> index);

  /// Runs until the block needs others. Returns what it waits for: `nothing` once it has finished, `cluster`
  /// or `grid` until `release` is called, `poll` or `turn`. Throws DeviceError if its threads wait in vain.
  Wait advance();

  /// What `advance` last returned; `turn` after `start` or `release`.
  Wait state() const { return state_; }
  /// Opens the barrier at which the block waits.
  void release();
  /// The barrier at which the block waits.
  const Place& barrier() const { return *barrier_; }
  std::byte* shared() const { return block_.shared; }
  /// "block (1, 0, 0)"
  std::string name() const;

 private:
  using Lanes = std::uint32_t;

  const Place& place(std::uint32_t code) const { return kernel_.places[code & ~held]; }
  std::uint32_t run(Run* units, std::uint32_t first, std::uint32_t end);
  Wait settle();
  void settle_gang(std::uint32_t gang);
  void settle_warp(std::uint32_t first, std::uint32_t count);
  Lanes exchange(std::uint32_t first, Lanes live, Lanes waiting);
  Lanes step(std::uint32_t first, Lanes waiting);
  void note_wait(std::uint32_t thread, std::uint32_t& code);
  std::string thread_name(std::uint32_t rank) const;

  const KernelRecord& kernel_;
  Block block_;
  std::uint32_t threads_;
  /// 0 if the block's shape allows none.
  std::uint32_t gangs_;
  /// A bit for each warp in which threads run alone. The others' `thread_places` mean nothing.
  std::uint32_t broken_warps_ = 0;
  /// Whether any place may be marked `held`.
  bool holds_ = false;
  Wait state_ = Wait::turn;
  /// What `settle` has found: a barrier, the first thread at it, and `poll` or `turn` if any can go on.
  const Place* barrier_ = nullptr;
  std::uint32_t first_at_barrier_ = 0;
  Wait pause_ = Wait::nothing;
};

}  // namespace hone::backend::cpu
