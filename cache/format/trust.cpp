#include "cache/format/trust.h"

#include <sodium.h>

namespace hone::cache {
namespace {

std::string signature_of(const Entry& entry, std::string_view secret) {
  return hmac(signed_part(entry), secret);
}

}  // namespace

std::string hmac(std::string_view message, std::string_view secret) {
  std::string code(crypto_auth_hmacsha256_BYTES, '\0');
  // These three need no sodium_init, whose lock a fork could leave held.
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes_of(secret), secret.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(message), message.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(code.data()));
  return code;
}

void sign(Entry& entry, std::string_view secret) {
  entry.signature = secret.empty() ? "" : signature_of(entry, secret);
}

bool is_signed_by(const Entry& entry, std::string_view secret) {
  return !secret.empty() && entry.signature.size() == crypto_auth_hmacsha256_BYTES &&
         sodium_memcmp(entry.signature.data(), signature_of(entry, secret).data(), entry.signature.size()) ==
             0;
}

}  // namespace hone::cache
