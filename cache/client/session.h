// libvalkey's connection to one server, which becomes one to a cluster when that server first redirects.
#pragma once

#include <memory>

#include "cache/client/tls.h"

struct valkeyClusterContext;

namespace hone::cache::client {

using Words = std::vector<std::string_view>;

/// Every failure throws Failure. Unless it is the server's refusal, the session is of no more use.
class Session {
 public:
  /// Connects and logs in. `tls` may be null.
  Session(RedisAddress address, const RedisNode& node, Tls* tls, double patience);

  /// For how many seconds a server may be silent.
  void set_patience(double seconds);

  /// The text of the reply; none for nil. It goes to the node that has the command's key.
  std::optional<std::string> call(const Words& words);
  /// The connection to the node that is thought to have `key`, for commands that must share one. It is valid
  /// until the next `call`.
  valkeyContext& connection_for(std::string key);
  /// Follows no redirection.
  std::optional<std::string> call_on(valkeyContext& connection, const Words& words);

  /// The primaries of the cluster; none before the first redirection.
  std::vector<RedisNode> nodes() const;

 private:
  void log_in();
  void join_cluster();
  [[noreturn]] void fail(int code, std::string_view text) const;

  RedisAddress address_;
  Tls* tls_;
  timeval patience_{};
  bool has_answered_ = false;
  /// One of these is null.
  std::unique_ptr<valkeyContext, void (*)(valkeyContext*)> single_;
  std::unique_ptr<valkeyClusterContext, void (*)(valkeyClusterContext*)> cluster_;
};

}  // namespace hone::cache::client
