#include "cache/client/failure.h"

#include <fmt/format.h>
#include <valkey/valkey.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace hone::cache::client {
namespace {

constexpr std::string_view cluster_remedy =
    "its cluster is down or is changing; `redis-cli --cluster check` names the nodes to mend";
constexpr std::string_view wait_remedy = "hone tries again shortly";

struct KnownError {
  std::string_view start;
  RedisFault fault;
  std::string_view remedy;
};

constexpr std::array known_errors = std::to_array<KnownError>({
    {"NOAUTH", RedisFault::lasting, "put its password in HONE_REMOTE, as in redis://user:password@host"},
    {"NOPERM", RedisFault::forbidden,
     "give its user the permissions ~hone:* +get +set, with +select for a database, and "
     "+cluster|slots +asking in a cluster"},
    {"ERR unknown command", RedisFault::forbidden,
     "if it is a Sentinel, name the primary and its replicas in HONE_REMOTE instead"},
    {"READONLY", RedisFault::refused, "name the primary in HONE_REMOTE"},
    {"OOM", RedisFault::refused, "set its maxmemory-policy to allkeys-lru"},
    {"CLUSTERDOWN", RedisFault::down, cluster_remedy},
    {"TRYAGAIN", RedisFault::down, cluster_remedy},
    {"MOVED", RedisFault::down, cluster_remedy},
    {"ASK", RedisFault::down, cluster_remedy},
    {"LOADING", RedisFault::down, wait_remedy},
    {"MASTERDOWN", RedisFault::down, wait_remedy},
    {"BUSY", RedisFault::down, wait_remedy},
    {"ERR max number of clients", RedisFault::down, "raise its maxclients"},
    {"ERR SELECT", RedisFault::lasting, "leave the database out of HONE_REMOTE"},
    {"ERR DB index", RedisFault::lasting, "name another database in HONE_REMOTE"},
});

/// How libvalkey tells that no node serves a key.
constexpr std::array<std::string_view, 4> cluster_errors{"too many cluster retries",
                                                         "slot not served by any node", "No slot information",
                                                         "slotmap not available"};

const KnownError* find_known(std::string_view text) {
  const auto* known = std::ranges::find_if(
      known_errors, [&](const KnownError& error) { return text.starts_with(error.start); });
  return known != known_errors.end() ? known : nullptr;
}

}  // namespace

Failure login_failure(std::string_view answer) {
  // The server's words are left out: it may quote what it was sent.
  if (answer.find("without any password configured") != std::string_view::npos)
    return {RedisFault::lasting, "it has no password; leave that out of HONE_REMOTE"};
  return {RedisFault::lasting,
          "it refused the user or password; check both in HONE_REMOTE, where a % is written %25"};
}

Failure server_failure(std::string_view text) {
  std::string said(text.substr(0, std::min<std::size_t>(text.find(", with args"), 120)));
  std::ranges::replace_if(said, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
  if (said.ends_with('.')) said.pop_back();
  const KnownError* known = find_known(text);
  if (known == nullptr) return {RedisFault::refused, "it says: " + said};
  return {known->fault, fmt::format("it says: {}; {}", said, known->remedy)};
}

Failure library_failure(int code, std::string_view text, std::string_view hint) {
  if (code == VALKEY_ERR_PROTOCOL)
    return {RedisFault::lasting, "its answer is not Redis's protocol; check the port in HONE_REMOTE"};
  if (code == VALKEY_ERR_OOM) return {RedisFault::lasting, "its answer is past the limit for one entry"};
  if (code == VALKEY_ERR_TIMEOUT || text.ends_with(std::strerror(EAGAIN)) ||
      text.ends_with(std::strerror(ETIMEDOUT))) {
    return {RedisFault::timed_out, fmt::format("{}{}", redis_timed_out, hint)};
  }
  if (std::ranges::count(cluster_errors, text) != 0)
    return {RedisFault::down, fmt::format("{}: {}", text, cluster_remedy)};
  if (find_known(text) != nullptr) return server_failure(text);
  if (text.starts_with("WRONGPASS") || text.starts_with("ERR")) {
    return {RedisFault::lasting,
            "a node of its cluster refused the login or CLUSTER SLOTS; give all nodes the same user and "
            "password"};
  }
  return {RedisFault::unreachable,
          fmt::format("{}; check the host and port in HONE_REMOTE, and that the server runs{}", text, hint)};
}

}  // namespace hone::cache::client
