#include "cache/trust.h"

#include <grp.h>
#include <pwd.h>
#include <sodium.h>
#include <unistd.h>

#include <array>
#include <atomic>

namespace hone::cache {
namespace {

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

std::string signature_of(const Entry& entry, std::string_view secret) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  };
  const std::string message = signed_part(entry);
  std::string signature(crypto_auth_hmacsha256_BYTES, '\0');
  // These three need no sodium_init, whose lock a fork could leave held.
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes(secret), secret.size());
  crypto_auth_hmacsha256_update(&state, bytes(message), message.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(signature.data()));
  return signature;
}

}  // namespace

bool is_private(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & S_IWOTH) == 0 &&
         ((status.st_mode & S_IWGRP) == 0 || is_own_group(status.st_gid));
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
