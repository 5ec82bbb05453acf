// A store on a Redis or Valkey server, under keys `hone:HEX`; leases are `hone:lease:HEX`.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "cache/stores/redis_connection.h"

namespace hone::cache {

/// No failure throws: it is reported, and the server is then left alone for a while, so that a dead or
/// slow one costs one time-out and not one for each key.
class RedisStore final : public Store {
 public:
  RedisStore(RedisAddress address, std::function<void(const std::string&)> report);
  RedisStore(const RedisStore&) = delete;
  RedisStore& operator=(const RedisStore&) = delete;
  ~RedisStore() override;

  std::optional<Fetched> get(const Digest& key) const override;
  void put(const Digest& key, std::string_view bytes) const override;

  /// False only if someone else holds it.
  bool try_lease(const Digest& key, const std::string& token, std::chrono::milliseconds duration) const;
  void renew_lease(const Digest& key, const std::string& token, std::chrono::milliseconds duration) const;
  void release_lease(const Digest& key, const std::string& token) const;

  const RedisAddress& address() const { return address_; }

 private:
  struct Answer {
    bool is_given = false;
    std::optional<std::string> text;
  };
  /// A server that refuses a write may still serve reads, so that does not count against it.
  Answer call(const std::vector<std::string_view>& words, bool is_write) const;

  RedisAddress address_;
  std::function<void(const std::string&)> report_;
  /// The connection that no thread is using. It is taken by exchange, so that a fork leaves no lock held.
  mutable std::atomic<RedisConnection*> idle_ = nullptr;
  mutable std::atomic<std::chrono::steady_clock::time_point> retry_at_{};
  /// Seconds that the server has kept us waiting beyond what a healthy one would.
  mutable std::atomic<double> delay_ = 0;
};

}  // namespace hone::cache
