// Where a remote cache is, and how to log in.
//
//   address := scheme "://" [login "@"] node {"," node} ["/" database] ["?" option {"&" option}]
//   scheme  := "redis" | "valkey" | "rediss" | "valkeys"      the last two use TLS
//   login   := [user] ":" [password] | password | user
//   node    := host [":" port]                                 an IPv6 address stands in brackets
//   option  := ("expire" | "timeout" | "cacert" | "cert" | "key" | "sni") "=" value
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hone::cache {

struct RedisNode {
  std::string describe() const;
  bool operator==(const RedisNode&) const = default;

  std::string host;
  std::uint16_t port = 6379;
};

/// Each may be empty. The first three are absolute paths of PEM files.
struct TlsOptions {
  /// In place of the system's roots.
  std::string authorities;
  std::string certificate;
  /// Otherwise it is in the certificate's file.
  std::string key;
  /// What the server's certificate must name, in place of the host.
  std::string server_name;
};

struct RedisAddress {
  /// Throws std::invalid_argument, whose message quotes nothing of `url`: it may hold a password.
  static RedisAddress parse(std::string_view url);
  /// Without the user, the password and the options.
  std::string describe() const;

  std::string user;
  std::string password;
  /// The login had no colon. If the server refuses it as a password, it is a user who has none.
  bool may_be_user = false;
  /// At least one. The first that answers is used.
  std::vector<RedisNode> nodes;
  std::uint32_t database = 0;
  /// Seconds that an entry is kept; 0 is for ever.
  std::uint32_t expire = 0;
  /// Seconds for one request.
  double timeout = 2;
  bool uses_tls = false;
  TlsOptions tls;
};

}  // namespace hone::cache
