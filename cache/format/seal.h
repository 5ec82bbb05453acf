// The encrypted form of an entry on a server.
//
//   name       := "hone:" label ":" the entry's key in hexadecimal
//   sealed     := nonce ciphertext
//   nonce      := 24 random bytes
//   ciphertext := XChaCha20-Poly1305 of the entry, with the entry's key as associated data
//
// The cipher's key is the HMAC-SHA-256 of "hone seal 1 key" under the secret. The label is the first 8 bytes
// of that of "hone seal 1 label", in hexadecimal. So each secret has names of its own, as will each later
// version of this format, and none overwrites what another has stored.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cache/format/digest.h"

namespace hone::cache {

class Seal {
 public:
  explicit Seal(std::string_view secret);

  const std::string& label() const { return label_; }
  std::string name(const Digest& key) const { return "hone:" + label_ + ":" + key.hex(); }

  /// Throws std::system_error if the system gives no random bytes.
  std::string close(const Digest& key, std::string_view bytes) const;
  /// Takes any bytes at all. None unless they were closed with this secret, for this key.
  std::optional<std::string> open(const Digest& key, std::string_view sealed) const;

 private:
  std::string cipher_key_;
  std::string label_;
};

}  // namespace hone::cache
