#include "cache/client/client.h"

#include <algorithm>

namespace hone::cache::client {
namespace {

using Action = RedisRequest::Action;

/// Of the time that is left, how much an attempt may spend in silence. Even the last leaves a little, in
/// which to tell what went wrong.
constexpr double early_share = 1.0 / 3;
constexpr double last_share = 0.9;

Renewal next_best(Renewal way) { return way == Renewal::script ? Renewal::transaction : Renewal::timed; }

}  // namespace

Client::Client(RedisAddress address)
    : address_(std::move(address)), tls_(address_.uses_tls ? std::make_unique<Tls>(address_) : nullptr) {}

void Client::renew(const RedisRequest& request, double patience) {
  for (Renewal way = renewal_;; way = next_best(way)) {
    Session& session = connected(patience);
    try {
      return renew_lease(session, request, way);
    } catch (const Failure& failure) {
      if (way == Renewal::timed) throw;
      // While a key moves between nodes, a transaction is redirected.
      const bool is_moving = way == Renewal::transaction && failure.fault == RedisFault::down;
      if (!is_refusal(failure.fault) && !is_moving) throw;
      if (way == Renewal::transaction) session_.reset();
      if (failure.fault == RedisFault::forbidden && way == renewal_) renewal_ = next_best(way);
    }
  }
}

Session& Client::connected(double patience) {
  if (!session_) session_.emplace(address_, node_, tls_.get(), patience);
  session_->set_patience(patience);
  return *session_;
}

std::optional<std::string> Client::perform(const RedisRequest& request, double patience) {
  switch (request.action) {
    case Action::get: return connected(patience).call({"GET", request.name});
    case Action::put: {
      const std::string expiry = std::to_string(request.milliseconds);
      Words words{"SET", request.name, request.value};
      if (request.milliseconds != 0) words.insert(words.end(), {"PX", expiry});
      return connected(patience).call(words);
    }
    case Action::lease:
      return take_lease(connected(patience), request) ? std::optional<std::string>("won") : std::nullopt;
    case Action::renew: renew(request, patience);
  }
  return std::nullopt;
}

std::optional<std::string> Client::try_each_node(RedisRequest& request) {
  const Deadline deadline = seconds_from_now(request.seconds);
  std::vector<RedisNode> nodes = address_.nodes;
  for (const RedisNode& node : request.nodes) {
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
  // The connection that is open goes first. It may have gone stale, so its failure says nothing of the
  // server.
  const bool was_open = session_.has_value();
  if (was_open) nodes.insert(nodes.begin(), node_);

  std::optional<Failure> told;
  for (std::size_t i = 0; i < nodes.size(); ++i, request.is_repeat = true) {
    node_ = nodes[i];
    try {
      return perform(request, seconds_until(deadline) * (i + 1 < nodes.size() ? early_share : last_share));
    } catch (const Failure& failure) {
      if (failure.fault == RedisFault::forbidden) throw;
      const bool knew_cluster = session_ && !session_->nodes().empty();
      if (knew_cluster) request.nodes = session_->nodes();
      session_.reset();
      if (was_open && i == 0) continue;
      if (!told || told->fault == RedisFault::unreachable) told = failure;
      // Any other node would lead to the same one.
      if (knew_cluster || seconds_until(deadline) <= 0) break;
    }
  }
  throw Failure(*told);
}

RedisReply Client::serve(RedisRequest request) {
  RedisReply reply;
  try {
    reply.text = try_each_node(request);
  } catch (const Failure& failure) {
    reply = {failure.fault, failure.what()};
  }
  if (session_) reply.nodes = session_->nodes();
  if (reply.nodes.empty()) reply.nodes = std::move(request.nodes);
  return reply;
}

}  // namespace hone::cache::client
