// The way to a Redis or Valkey server or cluster, on which no request outlasts its time.
//
// The client library runs in a program of its own, hone-remote (cache/client). So an application loads no
// OpenSSL beside its own, gets no SIGPIPE and forks with no library's lock held, and a request that is stuck
// anywhere, even in looking up a name, can be ended.
#pragma once

#include "cache/stores/redis_messages.h"

namespace hone::cache {

/// For one thread at a time. The child of a fork may use it, and gets a program of its own.
class RedisConnection {
 public:
  explicit RedisConnection(RedisAddress address) : address_(std::move(address)) {}
  RedisConnection(const RedisConnection&) = delete;
  RedisConnection& operator=(const RedisConnection&) = delete;
  ~RedisConnection() { stop(); }

  struct Outcome {
    RedisReply reply;
    /// How long it took, apart from starting the program, which is not the server's doing.
    double seconds = 0;
  };
  /// Starts the program if none is running. Failures are replies, and the next call starts afresh.
  Outcome call(RedisRequest request);

 private:
  RedisReply start();
  void stop();
  /// None if the program is gone or the deadline has passed.
  std::optional<RedisReply> exchange(std::string_view message, Deadline deadline);

  RedisAddress address_;
  pid_t parent_ = 0;
  /// 0 if there is none.
  pid_t program_ = 0;
  Descriptor socket_;
};

}  // namespace hone::cache
