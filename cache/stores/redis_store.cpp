#include "cache/stores/redis_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

namespace hone::cache {
namespace {

using Action = RedisRequest::Action;

/// Seconds for which a server that has failed is left alone. They double with each failure in a row.
struct Rest {
  double first;
  double longest;
};
/// A restart or a failover is soon over, and costs next to nothing to ask about.
constexpr Rest short_rest{0.25, 8};
constexpr Rest long_rest{30, 300};
/// A rest is also so many times as long as the request that failed.
constexpr double rest_per_wait = 15;

/// Of the time-out, the share that a request may take before the remainder counts as delay.
constexpr double healthy_share = 0.1;

std::string lease_name(const Digest& key) { return "hone:lease:" + key.hex(); }

}  // namespace

RedisStore::RedisStore(RedisAddress address, std::function<void(const std::string&)> report)
    : address_(std::move(address)), report_(std::move(report)) {}

RedisStore::~RedisStore() {
  for (const auto& slot : idle_) delete slot.load();
  delete primaries_.load();
}

RedisConnection::Outcome RedisStore::call_on_idle_connection(RedisRequest request) const {
  std::unique_ptr<RedisConnection> connection;
  for (auto slot = idle_.begin(); !connection && slot != idle_.end(); ++slot)
    connection.reset(slot->exchange(nullptr));
  if (!connection) connection = std::make_unique<RedisConnection>(address_);
  if (std::vector<RedisNode>* primaries = primaries_.exchange(nullptr)) {
    request.nodes = *primaries;
    delete primaries_.exchange(primaries);
  }
  RedisConnection::Outcome outcome = connection->call(std::move(request));
  if (!outcome.reply.nodes.empty()) delete primaries_.exchange(new std::vector(outcome.reply.nodes));
  // The latest goes first, so that those which are not needed stay idle and end.
  for (auto slot = idle_.begin(); connection && slot != idle_.end(); ++slot)
    connection.reset(slot->exchange(connection.release()));
  return outcome;
}

void RedisStore::rest_after(const RedisConnection::Outcome& failure) const {
  // Requests that fail together count as one.
  if (seconds_until(retry_at_) > 0) return;
  const RedisFault fault = failure.reply.fault;
  const Rest rest = fault == RedisFault::unreachable || fault == RedisFault::down ? short_rest : long_rest;
  rest_ = std::clamp(rest_per_wait * failure.seconds, std::clamp(2 * rest_, rest.first, rest.longest),
                     long_rest.longest);
  retry_at_ = seconds_from_now(rest_);
}

std::optional<RedisReply> RedisStore::call(RedisRequest request) const {
  if (seconds_until(retry_at_) > 0) return std::nullopt;
  const bool is_write = request.action != Action::get;
  const double healthy = address_.timeout * healthy_share;
  // One time-out serves all requests in a row that are slow, as it serves one that is never answered.
  request.seconds = std::max(address_.timeout - delay_, healthy);
  RedisConnection::Outcome outcome = call_on_idle_connection(std::move(request));
  const RedisFault fault = outcome.reply.fault;
  if (fault == RedisFault::none) {
    delay_ = std::max(0.0, delay_ + outcome.seconds - healthy);
    if (delay_ == 0) rest_ = 0;
    return std::move(outcome.reply);
  }
  // A server that refuses a write may still serve reads.
  const bool is_read_only = is_write && is_refusal(fault);
  if (!is_read_only) rest_after(outcome);
  delay_ = 0;
  report_(fmt::format("the remote cache {} {}: {}", address_.describe(),
                      is_read_only ? "takes no writes" : "is not used", outcome.reply.text.value_or("")));
  return std::nullopt;
}

std::optional<std::string> RedisStore::read(const std::string& name) const {
  return call({Action::get, name}).value_or(RedisReply()).text;
}

void RedisStore::write(const std::string& name, std::string bytes) const {
  call({Action::put, name, std::move(bytes), std::int64_t{1000} * address_.expire});
}

std::optional<Fetched> RedisStore::get(const Digest& key) const {
  std::optional<std::string> bytes = read("hone:" + key.hex());
  return bytes ? std::optional(Fetched{std::move(*bytes)}) : std::nullopt;
}

void RedisStore::put(const Digest& key, std::string_view bytes) const {
  write("hone:" + key.hex(), std::string(bytes));
}

bool RedisStore::try_lease(const Digest& key, const std::string& token,
                           std::chrono::milliseconds duration) const {
  const std::optional<RedisReply> reply = call({Action::lease, lease_name(key), token, duration.count()});
  return !reply || reply->text.has_value();
}

void RedisStore::renew_lease(const Digest& key, const std::string& token,
                             std::chrono::milliseconds duration) const {
  call({Action::renew, lease_name(key), token, duration.count()});
}

void RedisStore::release_lease(const Digest& key, const std::string& token) const {
  renew_lease(key, token, {});
}

}  // namespace hone::cache
