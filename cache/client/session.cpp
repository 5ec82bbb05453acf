#include "cache/client/session.h"

#include <fmt/format.h>
#include <valkey/cluster.h>

#include <algorithm>
#include <cmath>

#include "cache/format/entry.h"

namespace hone::cache::client {
namespace {

using Reply = std::unique_ptr<valkeyReply, void (*)(void*)>;

/// A user who has no password is let in with any, and libvalkey sends no empty one.
constexpr const char* any_password = "none";

/// Null after a failure, which the context then tells of.
template <class Context>
Reply send(void* (*command)(Context*, int, const char**, const size_t*), Context& context,
           const Words& words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  void* reply = command(&context, static_cast<int>(words.size()), starts.data(), sizes.data());
  return {static_cast<valkeyReply*>(reply), freeReplyObject};
}

std::optional<std::string> text_of(const valkeyReply& reply) {
  if (reply.type == VALKEY_REPLY_NIL) return std::nullopt;
  if (reply.type == VALKEY_REPLY_ERROR) throw server_failure({reply.str, reply.len});
  if (reply.len > max_entry_size + 1024) throw library_failure(VALKEY_ERR_OOM, {});
  return reply.str != nullptr ? std::string(reply.str, reply.len) : std::to_string(reply.integer);
}

bool is_redirection(const valkeyReply& reply) {
  if (reply.type != VALKEY_REPLY_ERROR) return false;
  const std::string_view text(reply.str, reply.len);
  return text.starts_with("MOVED ") || text.starts_with("ASK ");
}

}  // namespace

Session::Session(RedisAddress address, const RedisNode& node, Tls* tls, double patience)
    : address_(std::move(address)),
      tls_(tls),
      single_(nullptr, valkeyFree),
      cluster_(nullptr, valkeyClusterFree) {
  set_patience(patience);
  valkeyOptions options{.connect_timeout = &patience_, .command_timeout = &patience_};
  VALKEY_OPTIONS_SET_TCP(&options, node.host.c_str(), node.port);
  single_.reset(valkeyConnectWithOptions(&options));
  if (!single_) throw std::bad_alloc();
  if (single_->err != 0) throw library_failure(single_->err, single_->errstr);
  if (tls_ != nullptr && !tls_->secure(*single_)) fail(single_->err, single_->errstr);
  log_in();
  if (address_.database != 0) call({"SELECT", std::to_string(address_.database)});
}

void Session::log_in() {
  if (address_.user.empty() && address_.password.empty()) return;
  if (address_.password.empty()) address_.password = any_password;
  try {
    call(address_.user.empty() ? Words{"AUTH", address_.password}
                               : Words{"AUTH", address_.user, address_.password});
  } catch (const Failure& failure) {
    if (single_->err != 0 || failure.fault == RedisFault::down) throw;
    if (!std::exchange(address_.may_be_user, false)) throw login_failure(failure.what());
    address_.user = std::exchange(address_.password, {});
    log_in();
  }
}

void Session::join_cluster() {
  const std::string node = fmt::format("{}:{}", single_->tcp.host, single_->tcp.port);
  single_.reset();
  const valkeyClusterOptions options{.initial_nodes = node.c_str(),
                                     .connect_timeout = &patience_,
                                     .command_timeout = &patience_,
                                     .username = address_.user.c_str(),
                                     .password = address_.password.c_str(),
                                     .select_db = static_cast<int>(address_.database),
                                     .tls = tls_,
                                     .tls_init_fn = [](valkeyContext* context, valkeyTLSContext* tls) {
                                       return reinterpret_cast<Tls*>(tls)->secure(*context) ? VALKEY_OK
                                                                                            : VALKEY_ERR;
                                     }};
  cluster_.reset(valkeyClusterConnectWithOptions(&options));
  if (!cluster_) throw std::bad_alloc();
  if (cluster_->err == 0) return;
  try {
    fail(cluster_->err, cluster_->errstr);
  } catch (const Failure& failure) {
    // With no map of the cluster the session is of no use, though the server only refused a command.
    throw failure.fault == RedisFault::forbidden ? Failure(RedisFault::lasting, failure.what()) : failure;
  }
}

void Session::set_patience(double seconds) {
  // To a socket, no time at all means no limit.
  const auto microseconds = std::lround(std::max(seconds, 0.001) * 1e6);
  patience_ = {microseconds / 1'000'000, microseconds % 1'000'000};
  if (single_) valkeySetTimeout(single_.get(), patience_);
  if (cluster_) {
    valkeyClusterSetOptionTimeout(cluster_.get(), patience_);
    *cluster_->connect_timeout = patience_;
  }
  if (tls_ != nullptr) tls_->take_failure();
}

void Session::fail(int code, std::string_view text) const {
  if (tls_ != nullptr) {
    if (const std::optional<Failure> failure = tls_->take_failure()) throw Failure(*failure);
  }
  Failure failure = library_failure(
      code, text,
      has_answered_ ? ""
      : tls_ != nullptr
          ? "; if it asks for a client certificate, give one with the options cert=FILE and key=FILE"
          : "; if it takes only TLS, write rediss://");
  if (!cluster_ || failure.fault != RedisFault::unreachable) throw Failure(failure);
  throw Failure(
      RedisFault::down,
      fmt::format("a node of its cluster is down: {}; check that all nodes run, and that this host can "
                  "reach the addresses that they announce",
                  text));
}

std::optional<std::string> Session::call(const Words& words) {
  if (single_) {
    const Reply reply = send(valkeyCommandArgv, *single_, words);
    if (!reply) fail(single_->err, single_->errstr);
    has_answered_ = true;
    if (!is_redirection(*reply)) return text_of(*reply);
    join_cluster();
  }
  const Reply reply = send(valkeyClusterCommandArgv, *cluster_, words);
  if (!reply) fail(cluster_->err, cluster_->errstr);
  return text_of(*reply);
}

valkeyContext& Session::connection_for(std::string key) {
  if (single_) return *single_;
  valkeyClusterNode* node = valkeyClusterGetNodeByKey(cluster_.get(), key.data());
  valkeyContext* connection = node != nullptr ? valkeyClusterGetValkeyContext(cluster_.get(), node) : nullptr;
  if (connection == nullptr) fail(cluster_->err, cluster_->errstr);
  return *connection;
}

std::optional<std::string> Session::call_on(valkeyContext& connection, const Words& words) {
  const Reply reply = send(valkeyCommandArgv, connection, words);
  if (!reply) fail(connection.err, connection.errstr);
  return text_of(*reply);
}

std::vector<RedisNode> Session::nodes() const {
  std::vector<RedisNode> nodes;
  if (!cluster_ || cluster_->route_version == 0) return nodes;
  valkeyClusterNodeIterator iterator;
  valkeyClusterInitNodeIterator(&iterator, cluster_.get());
  while (const valkeyClusterNode* node = valkeyClusterNodeNext(&iterator))
    nodes.push_back({node->host, node->port});
  return nodes;
}

}  // namespace hone::cache::client
