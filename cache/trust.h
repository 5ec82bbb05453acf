// Entries are executable code. They load from where strangers cannot write, or with a valid signature.
#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>

#include "cache/entry.h"

namespace hone::cache {

/// Whether only this user and root can change a file or folder. A group counts as the user if it is
/// theirs alone, as on systems whose umask is 002.
bool is_private(const struct stat& status);

/// Signs the entry's kind, key and payload with HMAC-SHA-256. An empty secret leaves it unsigned.
void sign(Entry& entry, std::string_view secret);
/// False for an empty secret.
bool is_signed_by(const Entry& entry, std::string_view secret);

}  // namespace hone::cache
