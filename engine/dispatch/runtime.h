// What the kernels of one Engine share.
#pragma once

#include <fmt/format.h>
#include <hone/engine.h>

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "backends/device.h"
#include "cache/lookup/cache.h"
#include "engine/dispatch/background.h"
#include "engine/worker/pool.h"

namespace hone::dispatch {

struct Program;

/// A count that many threads raise at once, without all writing to one cache line. The first thread to
/// reach a stripe owns it, and from then on counts with no locked instruction.
class ShardedCounter {
 public:
  void add() {
    const auto thread = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
    Shard& shard = shards_[(static_cast<std::uint32_t>(thread >> 12) * 0x9e3779b1U) >> 27];
    if (shard.owner.load(std::memory_order_relaxed) != thread) [[unlikely]]
      return add_as_guest(shard, thread);
    shard.by_owner.store(shard.by_owner.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  std::uint64_t total() const;

 private:
  struct alignas(64) Shard {
    std::atomic<std::uintptr_t> owner = 0;
    std::atomic<std::uint64_t> by_owner = 0;
    std::atomic<std::uint64_t> by_guests = 0;
  };
  static void add_as_guest(Shard& shard, std::uintptr_t thread);

  std::array<Shard, 32> shards_;
};

/// The application's handles share one owner, whose end closes `background`. Its jobs are owners too.
struct Runtime : std::enable_shared_from_this<Runtime> {
  /// Throws ConfigError for a bad setting.
  explicit Runtime(Settings given);

  template <class... Args>
  void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) const {
    if (level <= settings.log) write_log(level, fmt::format(format, std::forward<Args>(args)...));
  }

  void count(const cache::Hit& hit) { ++(hit.is_remote ? remote_hits : disk_hits); }
  /// Chosen once for each device, so that a later change of the environment moves no key.
  const backend::CompilerInfo& compiler(Device device);
  /// It stays loaded as long as the engine lives: queued launches and captured graphs refer to it.
  const backend::Function& load(Device device, const backend::Artifact& artifact);
  /// Notes a kernel that has been loaded, and lists those that still are.
  void enroll(const std::shared_ptr<Program>& program);
  std::vector<std::shared_ptr<Program>> programs() const;

  const Settings settings;
  cache::Cache cache;
  worker::Pool workers;
  Background background;

  ShardedCounter memory_hits;
  std::atomic<std::uint64_t> compiles = 0;
  std::atomic<std::uint64_t> trials = 0;
  std::atomic<std::uint64_t> disk_hits = 0;
  std::atomic<std::uint64_t> remote_hits = 0;

  /// For each kernel that keeps state in its variables, the binary that has run. Guarded by lock_state().
  std::map<cache::Digest, std::atomic<const backend::Function*>> state_owners;

 private:
  void write_log(LogLevel level, const std::string& message) const;

  std::map<std::pair<Device::Kind, int>, backend::CompilerInfo> compilers_;
  std::map<cache::Digest, std::unique_ptr<backend::Function>> functions_;
  std::vector<std::weak_ptr<Program>> programs_;
};

}  // namespace hone::dispatch
