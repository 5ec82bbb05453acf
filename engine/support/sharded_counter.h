// Counts warm launches.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace hone::detail {

/// A count that many threads raise at once, without all writing to one cache line. The first thread to
/// reach a shard owns it, and from then on counts with no locked instruction.
class ShardedCounter {
 public:
  void add() {
    const auto thread = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
    Shard& shard = shards_[(static_cast<std::uint32_t>(thread >> 12) * 0x9e3779b1U) >> 27];
    if (shard.owner.load(std::memory_order_relaxed) != thread) [[unlikely]]
      return add_as_guest(shard, thread);
    shard.by_owner.store(shard.by_owner.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  std::uint64_t total() const {
    std::uint64_t sum = 0;
    for (const Shard& shard : shards_) sum += shard.by_owner + shard.by_guests;
    return sum;
  }

 private:
  struct alignas(64) Shard {
    std::atomic<std::uintptr_t> owner = 0;
    std::atomic<std::uint64_t> by_owner = 0;
    std::atomic<std::uint64_t> by_guests = 0;
  };
  [[gnu::noinline]] static void add_as_guest(Shard& shard, std::uintptr_t thread) {
    std::uintptr_t none = 0;
    if (shard.owner == none) shard.owner.compare_exchange_strong(none, thread);
    ++shard.by_guests;
  }

  std::array<Shard, 32> shards_;
};

}  // namespace hone::detail
