// Entries are executable code. They load from where strangers cannot write (privacy.h), or with a valid
// signature.
#pragma once

#include <string>
#include <string_view>

#include "cache/format/entry.h"

namespace hone::cache {

/// As libsodium takes them.
inline const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

/// HMAC-SHA-256.
std::string hmac(std::string_view message, std::string_view secret);

/// Signs the entry's kind, key and payload with HMAC-SHA-256. An empty secret leaves it unsigned.
void sign(Entry& entry, std::string_view secret);
/// False for an empty secret.
bool is_signed_by(const Entry& entry, std::string_view secret);

}  // namespace hone::cache
