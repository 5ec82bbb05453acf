#include "cache/stores/redis_store.h"

#include <fmt/format.h>

namespace hone::cache {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// How long a server that has failed is left alone.
constexpr std::chrono::minutes rest{5};
/// Of the time-out, the share that a request may take before the rest counts as delay.
constexpr double healthy_share = 0.1;

/// An expiry of 0 deletes.
constexpr std::string_view expire_if_own =
    "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], ARGV[2])";

}  // namespace

RedisStore::RedisStore(RedisAddress address, std::function<void(const std::string&)> report)
    : address_(std::move(address)), report_(std::move(report)) {}

RedisStore::~RedisStore() { delete idle_.load(); }

RedisStore::Answer RedisStore::call(const std::vector<std::string_view>& words, bool is_write) const {
  const Clock::time_point start = Clock::now();
  if (start < retry_at_.load()) return {};
  // One time-out serves all requests in a row that are slow, as it serves one that is never answered.
  const double allowed = std::max(address_.timeout - delay_, address_.timeout * healthy_share);
  const auto deadline = start + std::chrono::duration_cast<Clock::duration>(Seconds(allowed));
  std::unique_ptr<RedisConnection> connection(idle_.exchange(nullptr));
  bool is_connected = false;
  try {
    if (!connection || !connection->is_usable())
      connection = std::make_unique<RedisConnection>(address_, deadline);
    is_connected = true;
    Answer answer{true, connection->call(words, deadline)};
    delay_ = std::max(0.0, delay_ + Seconds(Clock::now() - start).count() - address_.timeout * healthy_share);
    delete idle_.exchange(connection.release());
    return answer;
  } catch (const StoreError& error) {
    const bool is_read_only =
        is_write && is_connected && dynamic_cast<const ServerRefusal*>(&error) != nullptr;
    if (!is_read_only) retry_at_ = Clock::now() + rest;
    delay_ = 0;
    report_(fmt::format("the remote cache {} {}: {}", address_.describe(),
                        is_read_only ? "takes no writes" : "is not used", error.what()));
    return {};
  }
}

std::optional<Fetched> RedisStore::get(const Digest& key) const {
  Answer answer = call({"GET", "hone:" + key.hex()}, false);
  return answer.text ? std::optional(Fetched{std::move(*answer.text)}) : std::nullopt;
}

void RedisStore::put(const Digest& key, std::string_view bytes) const {
  const std::string name = "hone:" + key.hex();
  const std::string seconds = std::to_string(address_.expire);
  std::vector<std::string_view> words{"SET", name, bytes};
  if (address_.expire != 0) words.insert(words.end(), {"EX", seconds});
  call(words, true);
}

bool RedisStore::try_lease(const Digest& key, const std::string& token,
                           std::chrono::milliseconds duration) const {
  const Answer answer =
      call({"SET", "hone:lease:" + key.hex(), token, "NX", "PX", std::to_string(duration.count())}, true);
  return !answer.is_given || answer.text.has_value();
}

void RedisStore::renew_lease(const Digest& key, const std::string& token,
                             std::chrono::milliseconds duration) const {
  call({"EVAL", expire_if_own, "1", "hone:lease:" + key.hex(), token, std::to_string(duration.count())},
       true);
}

void RedisStore::release_lease(const Digest& key, const std::string& token) const {
  renew_lease(key, token, {});
}

}  // namespace hone::cache
