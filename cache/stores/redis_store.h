// A store on a Redis or Valkey server or cluster, under keys `hone:HEX`; leases are `hone:lease:HEX`.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>

#include "cache/stores/redis_connection.h"
#include "cache/stores/store.h"

namespace hone::cache {

/// No failure throws: it is reported with its remedy, and the server is then left alone for a while, so that
/// a dead or slow one costs one time-out and not one for each key. Nothing is encrypted: see SealedStore.
class RedisStore final : public Store {
 public:
  RedisStore(RedisAddress address, std::function<void(const std::string&)> report);
  RedisStore(const RedisStore&) = delete;
  RedisStore& operator=(const RedisStore&) = delete;
  ~RedisStore() override;

  std::optional<Fetched> get(const Digest& key) const override;
  void put(const Digest& key, std::string_view bytes) const override;
  /// The same, under any name.
  std::optional<std::string> read(const std::string& name) const;
  void write(const std::string& name, std::string bytes) const;

  /// False only if someone else holds it.
  bool try_lease(const Digest& key, const std::string& token, std::chrono::milliseconds duration) const;
  /// These two do nothing unless `token` holds it. Renew a lease before half of it has passed.
  void renew_lease(const Digest& key, const std::string& token, std::chrono::milliseconds duration) const;
  void release_lease(const Digest& key, const std::string& token) const;

  const RedisAddress& address() const { return address_; }

 private:
  /// None after a failure, or while the server is left alone.
  std::optional<RedisReply> call(RedisRequest request) const;
  RedisConnection::Outcome call_on_idle_connection(RedisRequest request) const;
  void rest_after(const RedisConnection::Outcome& failure) const;

  RedisAddress address_;
  std::function<void(const std::string&)> report_;
  /// Connections that no thread is using. They are taken by exchange, so that a fork leaves no lock held.
  mutable std::array<std::atomic<RedisConnection*>, 16> idle_{};
  /// The cluster's primaries as last seen, for connections that have yet to find them. Taken in the same way.
  mutable std::atomic<std::vector<RedisNode>*> primaries_ = nullptr;
  mutable std::atomic<Deadline> retry_at_{};
  /// Seconds for which the server was last left alone, unless it has been well since.
  mutable std::atomic<double> rest_ = 0;
  /// Seconds that the server has kept us waiting beyond what a healthy one would.
  mutable std::atomic<double> delay_ = 0;
};

}  // namespace hone::cache
