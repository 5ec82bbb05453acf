#include "cache/client/leases.h"

#include <fmt/format.h>

#include <algorithm>

namespace hone::cache::client {
namespace {

/// The "@" and the time.
constexpr std::size_t suffix_size = 17;

/// An expiry of 0 deletes.
constexpr std::string_view expire_if_own =
    "return (redis.call('GET', KEYS[1]) or ''):sub(1, -18) == ARGV[1] and redis.call('PEXPIRE', KEYS[1], "
    "ARGV[2])";

/// The text of a lease for which `token` may vouch for `milliseconds` from now.
std::string lease_text(const std::string& token, std::int64_t milliseconds) {
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(Deadline::clock::now().time_since_epoch());
  return fmt::format("{}@{:016}", token, now.count() + milliseconds);
}

std::string new_lease(const RedisRequest& request) {
  return lease_text(request.value, request.milliseconds * 4 / 5);
}

/// With no time left, it lasts a millisecond: the user may have no command that deletes.
std::string term(const RedisRequest& request) {
  return std::to_string(std::max<std::int64_t>(request.milliseconds, 1));
}

bool is_held_by(const std::optional<std::string>& lease, const std::string& token) {
  return lease && lease->size() == token.size() + suffix_size && lease->starts_with(token + "@");
}

void renew_in_transaction(Session& session, const RedisRequest& request) {
  // This finds the node, if the key has moved.
  if (!is_held_by(session.call({"GET", request.name}), request.value)) return;
  valkeyContext& connection = session.connection_for(request.name);
  session.call_on(connection, {"WATCH", request.name});
  const bool is_own = is_held_by(session.call_on(connection, {"GET", request.name}), request.value);
  session.call_on(connection, {"MULTI"});
  if (is_own)
    session.call_on(connection, {"SET", request.name, new_lease(request), "XX", "PX", term(request)});
  // It does nothing if the key has changed since WATCH.
  session.call_on(connection, {"EXEC"});
}

void renew_in_time(Session& session, const RedisRequest& request) {
  const std::optional<std::string> lease = session.call({"GET", request.name});
  // Times of one width compare as texts do.
  if (!is_held_by(lease, request.value) || *lease <= lease_text(request.value, 0)) return;
  session.call({"SET", request.name, new_lease(request), "XX", "PX", term(request)});
}

}  // namespace

bool take_lease(Session& session, const RedisRequest& request) {
  if (session.call({"SET", request.name, new_lease(request), "NX", "PX", term(request)})) return true;
  // The first attempt may have won it, and lost only the reply.
  return request.is_repeat && is_held_by(session.call({"GET", request.name}), request.value);
}

void renew_lease(Session& session, const RedisRequest& request, Renewal way) {
  switch (way) {
    case Renewal::script:
      session.call(
          {"EVAL", expire_if_own, "1", request.name, request.value, std::to_string(request.milliseconds)});
      return;
    case Renewal::transaction: return renew_in_transaction(session, request);
    case Renewal::timed: return renew_in_time(session, request);
  }
}

}  // namespace hone::cache::client
