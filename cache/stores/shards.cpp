#include "cache/stores/shards.h"

#include <dirent.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>
#include <memory>

#include "cache/io/descriptor.h"
#include "cache/io/privacy.h"

namespace hone::cache {
namespace {

/// No write takes this long, and the clocks of hosts that share a folder differ by less.
constexpr std::time_t stray_seconds = 600;

bool is_stray(const struct stat& status) { return status.st_mtime < std::time(nullptr) - stray_seconds; }

/// Calls `visit(folder's descriptor, name)` for each name.
void for_each_name(const std::string& path, int flags, const auto& visit) {
  Descriptor folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags));
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(folder ? fdopendir(folder.get()) : nullptr, closedir);
  if (!listing) return;
  const int number = folder.release();
  while (const dirent* item = readdir(listing.get())) visit(number, item->d_name);
}

}  // namespace

std::string entry_path(const std::string& folder, const Digest& key) {
  const std::string name = key.hex();
  return fmt::format("{}/{}/{}.hone", folder, name.substr(0, 2), name.substr(2));
}

std::vector<EntryFile> list_shard(const std::string& folder, unsigned shard, bool sweep) {
  const std::string prefix = fmt::format("{:02x}", shard);
  std::vector<EntryFile> files;
  for_each_name(folder + "/" + prefix, O_NOFOLLOW, [&](int parent, const char* text) {
    const std::string_view name = text;
    const std::optional<Digest> key = Digest::from_hex(prefix + std::string(name.substr(0, 30)));
    struct stat status{};
    if (!key || fstatat(parent, text, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode)) return;
    const std::string_view suffix = name.substr(30);
    if (suffix == ".hone") {
      files.push_back({*key, static_cast<std::uint64_t>(status.st_size),
                       status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec});
    } else if (sweep && suffix.starts_with(".hone.") && suffix.ends_with(".partial") && is_stray(status)) {
      unlinkat(parent, text, 0);
    }
  });
  return files;
}

void share_like(const std::string& path, const std::string& folder) {
  struct stat top{};
  if (stat(folder.c_str(), &top) != 0 || (top.st_mode & (S_IWGRP | S_IWOTH)) == 0) return;
  // Nobody else writes there, and a wider mode would put into effect what a default ACL grants to others.
  if (is_private(folder, top)) return;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat own{};
  if (fstat(file.get(), &own) == 0 && S_ISDIR(own.st_mode))
    fchmod(file.get(), top.st_mode & (S_ISGID | 0777));
  if (S_ISREG(own.st_mode) && own.st_nlink == 1) fchmod(file.get(), top.st_mode & 0666);
}

bool try_to_lock(int file) {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  return fcntl(file, F_SETLK, &whole) == 0;
}

void sweep_locks(const std::string& folder) {
  for_each_name(folder, 0, [](int parent, const char* text) {
    const std::string_view name = text;
    if (name.size() != 37 || !name.ends_with(".lock") || !Digest::from_hex(name.substr(0, 32))) return;
    // Opening a young one could end a lock of this very process.
    struct stat status{};
    if (fstatat(parent, text, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size != 0 || !is_stray(status))
      return;
    const Descriptor file(openat(parent, text, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
    if (file && try_to_lock(file.get())) unlinkat(parent, text, 0);
  });
}

}  // namespace hone::cache
