// What the library and hone-remote say to each other.
//
// The program is started as `hone-remote VERSION`, with its socket as descriptor 3. It is sent a RedisAddress
// and then RedisRequests, and gives a RedisReply to each. It exits once it has been idle for a while.
//
//   message := integer length, bytes      (encoded as in cache/format/archive.h)
#pragma once

#include <chrono>
#include <optional>

#include "cache/io/sockets.h"
#include "cache/stores/redis_address.h"

namespace hone::cache {

/// Raise it with any change to this file: hone may be upgraded under a running program.
inline constexpr const char* redis_messages_version = "1";

struct RedisRequest {
  enum class Action : std::uint8_t {
    get,
    put,
    /// The reply has a text if the lease was won.
    lease,
    /// A duration of 0 releases.
    renew,
  };
  Action action = Action::get;
  std::string name;
  /// The bytes to put, or a lease's token.
  std::string value;
  /// How long the value is kept. For `put`, 0 is for ever.
  std::int64_t milliseconds = 0;
  /// How long the request may take.
  double seconds = 0;
  /// The server may have done it already.
  bool is_repeat = false;
  /// The nodes of the cluster, as last seen. They are tried if those of the address do not answer.
  std::vector<RedisNode> nodes;
};

enum class RedisFault : std::uint8_t {
  none,
  /// The connection was refused or closed.
  unreachable,
  /// The server is loading, or its cluster is down.
  down,
  timed_out,
  /// The user may not run the command.
  forbidden,
  /// The server refuses the command for now, as a replica or a full one does a write.
  refused,
  /// Certificates, the login, or anything else that will not pass by itself.
  lasting,
};

/// The server works, but not for this command.
inline bool is_refusal(RedisFault fault) {
  return fault == RedisFault::forbidden || fault == RedisFault::refused;
}

struct RedisReply {
  RedisFault fault = RedisFault::none;
  /// None for nil. After a fault, its cause and its remedy.
  std::optional<std::string> text;
  std::vector<RedisNode> nodes;
};

inline constexpr const char* redis_timed_out =
    "it did not answer in time; check the server, or raise the option timeout in HONE_REMOTE";

void fields(auto& archive, RedisNode& node) { archive(node.host, node.port); }

void fields(auto& archive, RedisAddress& address) {
  archive(address.user, address.password, address.may_be_user, address.nodes, address.database,
          address.uses_tls, address.tls.authorities, address.tls.certificate, address.tls.key,
          address.tls.server_name);
}

void fields(auto& archive, RedisRequest& request) {
  archive(request.action, request.name, request.value, request.milliseconds, request.seconds,
          request.is_repeat, request.nodes);
}

void fields(auto& archive, RedisReply& reply) { archive(reply.fault, reply.text, reply.nodes); }

using Deadline = std::chrono::steady_clock::time_point;

Deadline seconds_from_now(double seconds);
/// Negative once it has passed.
double seconds_until(Deadline deadline);

/// False if the peer is gone or the deadline has passed.
bool send_frame(int socket, std::string_view bytes, Deadline deadline);
/// None if the peer is gone or the deadline has passed.
std::optional<std::string> receive_frame(int socket, Deadline deadline);

}  // namespace hone::cache
