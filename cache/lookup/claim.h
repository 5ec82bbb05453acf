// Single flight: of all processes that want one result, one works while the others wait for it.
//
// Threads of one process must take turns by other means. A claim only saves work. Where locks do nothing, or
// the wait runs out, each does the work itself, and whichever result is stored last is as good as any.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <thread>

#include "cache/format/digest.h"
#include "cache/io/descriptor.h"

namespace hone::cache {

class RedisStore;

class Claim {
 public:
  /// Waits up to `seconds` for the lock in `folder` (unless that is empty), and then for the lease on
  /// `remote` (unless that is null). A lease is short and renewed, so that it soon ends with its holder.
  Claim(const std::string& folder, const RedisStore* remote, const Digest& key, double seconds,
        const std::stop_token& stop);
  /// Does not wait.
  Claim(const std::string& folder, const RedisStore* remote, const Digest& key);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// False if someone else has the lock or the lease.
  bool is_held() const { return is_held_; }

 private:
  /// False if another host holds it. Else it is renewed from now on.
  bool try_lease(const RedisStore& remote, std::chrono::milliseconds lease);
  /// False if another process holds it. A lock that cannot be had at all is not waited for.
  bool try_lock();

  const pid_t owner_ = getpid();
  bool is_held_ = true;
  std::string path_;
  Descriptor file_;
  const RedisStore* remote_ = nullptr;
  Digest key_;
  std::string token_;
  std::unique_ptr<std::jthread> renewer_;
};

}  // namespace hone::cache
