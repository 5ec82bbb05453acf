// One connection to a Redis or Valkey server, on which no request outlasts its deadline.
#pragma once

#include <unistd.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/stores/redis_address.h"
#include "cache/stores/store.h"

struct redisContext;

namespace hone::cache {

/// The server answered with an error.
class ServerRefusal : public StoreError {
 public:
  using StoreError::StoreError;
};

/// Every failure throws StoreError, after which the connection is of no more use.
class RedisConnection {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  /// Also logs in, and selects the database.
  RedisConnection(const RedisAddress& address, Deadline deadline);

  /// The text of the reply; none for nil.
  std::optional<std::string> call(const std::vector<std::string_view>& words, Deadline deadline);

  /// Whether it is this process's own, and the server has not closed it while it was idle.
  bool is_usable() const;

 private:
  void wait_for(short events, Deadline deadline) const;

  const pid_t owner_ = getpid();
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace hone::cache
