// Entries are executable code. They load from where strangers cannot write (privacy.h), or with a valid
// signature.
#pragma once

#include <string>
#include <string_view>

#include "cache/format/entry.h"

namespace hone::cache {

/// Signs the entry's kind, key and payload with HMAC-SHA-256. An empty secret leaves it unsigned.
void sign(Entry& entry, std::string_view secret);
/// False for an empty secret.
bool is_signed_by(const Entry& entry, std::string_view secret);

}  // namespace hone::cache
