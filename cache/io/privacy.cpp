#include "cache/io/privacy.h"

#include <endian.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <pwd.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <span>

namespace hone::cache {
namespace {

constexpr const char* acl_attribute = "system.posix_acl_access";

/// The attribute's content. One with more entries cannot be read, and so is not private.
struct Acl {
  posix_acl_xattr_header header;
  std::array<posix_acl_xattr_entry, 511> entries;
};

bool is_own_user(uid_t id) { return id == geteuid() || id == 0; }

bool is_own_group(gid_t id) {
  if (id != getegid()) return false;
  // The last group found to be so; asking may take a trip to a directory server.
  static constinit std::atomic<std::int64_t> known = -1;
  if (known == id) return true;
  std::array<char, 8192> user_text{};
  std::array<char, 8192> group_text{};
  passwd user{};
  group own{};
  passwd* has_user = nullptr;
  group* has_group = nullptr;
  getpwuid_r(geteuid(), &user, user_text.data(), user_text.size(), &has_user);
  getgrgid_r(id, &own, group_text.data(), group_text.size(), &has_group);
  if (has_user == nullptr || has_group == nullptr || std::string_view(user.pw_name) != own.gr_name)
    return false;
  for (char** member = own.gr_mem; *member != nullptr; ++member) {
    if (std::string_view(*member) != user.pw_name) return false;
  }
  known = id;
  return true;
}

bool lets_stranger_write(const posix_acl_xattr_entry& entry, const struct stat& status) {
  if ((le16toh(entry.e_perm) & ACL_WRITE) == 0) return false;
  switch (le16toh(entry.e_tag)) {
    case ACL_USER_OBJ:
    case ACL_MASK: return false;
    case ACL_USER: return !is_own_user(le32toh(entry.e_id));
    case ACL_GROUP_OBJ: return !is_own_group(status.st_gid);
    case ACL_GROUP: return !is_own_group(le32toh(entry.e_id));
    default: return true;
  }
}

/// `read_acl` is a form of getxattr.
bool is_private_by(const struct stat& status, const auto& read_acl) {
  if (!is_own_user(status.st_uid) || (status.st_mode & S_IWOTH) != 0) return false;
  // Under an ACL the group's bits are its mask: the most that any group, or any user but the owner, is
  // granted.
  if ((status.st_mode & S_IWGRP) == 0) return true;
  Acl acl{};
  const ssize_t size = read_acl(acl);
  if (size < 0) return (errno == ENODATA || errno == ENOTSUP) && is_own_group(status.st_gid);
  if (le32toh(acl.header.a_version) != POSIX_ACL_XATTR_VERSION) return false;
  const std::size_t count = (static_cast<std::size_t>(size) - sizeof acl.header) / sizeof acl.entries[0];
  return std::ranges::none_of(std::span(acl.entries).first(count),
                              [&](const auto& entry) { return lets_stranger_write(entry, status); });
}

}  // namespace

bool is_private(int file, const struct stat& status) {
  return is_private_by(status, [&](Acl& acl) { return fgetxattr(file, acl_attribute, &acl, sizeof acl); });
}

bool is_private(const std::string& path, const struct stat& status) {
  return is_private_by(status,
                       [&](Acl& acl) { return getxattr(path.c_str(), acl_attribute, &acl, sizeof acl); });
}

}  // namespace hone::cache
