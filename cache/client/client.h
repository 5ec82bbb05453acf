// Serves requests, on a new connection or through another node where the last has failed.
#pragma once

#include "cache/client/leases.h"

namespace hone::cache::client {

class Client {
 public:
  /// Does not connect yet. Throws Failure.
  explicit Client(RedisAddress address);

  RedisReply serve(RedisRequest request);

 private:
  std::optional<std::string> try_each_node(RedisRequest& request);
  std::optional<std::string> perform(const RedisRequest& request, double patience);
  void renew(const RedisRequest& request, double patience);
  Session& connected(double patience);

  RedisAddress address_;
  std::unique_ptr<Tls> tls_;
  std::optional<Session> session_;
  /// Where the session began, or the next will.
  RedisNode node_;
  /// The best way that the user is not known to be forbidden.
  Renewal renewal_ = Renewal::script;
};

}  // namespace hone::cache::client
