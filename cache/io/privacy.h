// Whether only this user and root can change a file or a folder, by its owner, its mode and its POSIX ACL.
// A group counts as the user if it is theirs alone, as on systems whose umask is 002.
#pragma once

#include <sys/stat.h>

#include <string>

namespace hone::cache {

/// `status` is that of the open file, or of the path.
bool is_private(int file, const struct stat& status);
bool is_private(const std::string& path, const struct stat& status);

}  // namespace hone::cache
