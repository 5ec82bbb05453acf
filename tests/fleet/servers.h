// Hosts that share a cache, and what it takes to set up real servers for them on loopback.
#pragma once

#include <fmt/ranges.h>

#include "cache/lookup/cache.h"
#include "cache/stores/sealed_store.h"
#include "support/processes.h"
#include "support/testing.h"

namespace hone::testing {

/// What a shell command prints, without the last line's end.
std::string output_of(const std::string& command);
/// What redis-cli prints for these words.
std::string tell(const RedisServer& server, const std::string& words);
/// Whether the condition comes true within 25 seconds, which is less than a lasting failure's rest.
bool eventually(const std::function<bool()>& condition);

/// Checks that one token cannot take, renew or release another's lease. `ask` runs a command on its server.
void check_leases(const cache::RedisStore& store, const cache::Digest& key,
                  const std::function<std::string(const std::string&)>& ask);

struct Hosts {
  /// Ends the program as skipped if there is no redis-server.
  Hosts();

  cache::Cache host(const std::string& name, const std::string& secret = "our secret");
  cache::RedisStore store();
  /// Takes the one warning that there must be.
  std::string warned();
  /// The line of `hone doctor` on the remote cache.
  std::string doctor(const std::string& variables = "") const;

  /// Writes NAME.pem and NAME.key, and returns the first. With no `issuer` it is an authority.
  std::string certify(const std::string& name, const std::string& issuer = "", const std::string& names = "",
                      int days = 2) const;
  /// A server's options for TLS with the certificate `name`, and for clients of the authority "ca".
  std::vector<std::string> tls_options(const std::string& name, std::uint16_t port) const;

  TemporaryFolder root;
  std::string url;
  std::vector<std::string> warnings;
  cache::Query query{cache::Kind::binary, cache::key_of(1), "tool"};
};

}  // namespace hone::testing
