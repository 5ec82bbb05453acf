// TLS for libvalkey's connections. By itself that library checks a certificate's chain, but not its name.
#pragma once

#include <openssl/types.h>

#include <memory>

#include "cache/client/failure.h"

struct valkeyContext;

namespace hone::cache::client {

class Tls {
 public:
  /// Reads the certificates. Throws Failure.
  explicit Tls(const RedisAddress& address);
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;

  /// Shakes hands. If that fails, it returns false and marks `context` as failed, so that nothing is sent on
  /// it.
  bool secure(valkeyContext& context);

  /// Why TLS failed since this was last asked, which libvalkey's own errors do not tell.
  std::optional<Failure> take_failure() { return std::exchange(failure_, std::nullopt); }

 private:
  static void note_alert(const SSL* session, int where, int alert);
  bool shake_hands(valkeyContext& context);

  std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> settings_;
  /// What the user calls the server. A node of a cluster may prove one of these instead of its own address.
  std::vector<std::string> names_;
  bool is_name_given_;
  std::optional<Failure> failure_;
};

}  // namespace hone::cache::client
