#include "cache/stores/disk_store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <system_error>

#include "cache/format/entry.h"
#include "cache/io/descriptor.h"
#include "cache/io/files.h"
#include "cache/io/privacy.h"

namespace hone::cache {
namespace {

/// Makes `folder` with `mode`, and any missing above it for their owner alone.
void make_folder(const std::filesystem::path& folder, mode_t mode) {
  const auto made = [&] { return mkdir(folder.c_str(), mode) == 0 || errno == EEXIST; };
  if (made()) return;
  if (errno == ENOENT && folder.has_relative_path()) {
    make_folder(folder.parent_path(), 0700);
    if (made()) return;
  }
  throw std::system_error(errno, std::generic_category());
}

/// So that the cache stays put when the application changes its working folder.
std::string anchored(const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(folder, error);
  return error ? folder : whole;
}

/// The clock that stamps new files is too coarse to order uses.
void mark_used(const std::string& path) {
  timespec times[2] = {{0, UTIME_OMIT}, {}};
  clock_gettime(CLOCK_REALTIME, &times[1]);
  utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW);
}

[[noreturn]] void refuse_write(const std::string& folder, const std::error_code& cause) {
  throw StoreError(fmt::format("cannot write to the cache in {}: {}", folder, cause.message()));
}

}  // namespace

DiskStore::DiskStore(const std::filesystem::path& folder, Caps caps)
    : folder_(anchored(folder)), caps_(caps) {}

bool DiskStore::is_open_to_strangers() const {
  struct stat status{};
  return stat(folder_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && !is_private(folder_, status);
}

std::optional<Fetched> DiskStore::read(const Digest& key, bool is_use) const {
  const std::string path = path_of(key);
  FileContent file = read_file(path, max_entry_size, O_NOFOLLOW);
  if (file.status != FileContent::Status::read) return std::nullopt;
  if (is_use) mark_used(path);
  // The file's own owner counts too: a stranger who can rename a folder above could swap this one.
  return Fetched{std::move(file.bytes), file.is_private && !is_open_to_strangers()};
}

std::optional<Fetched> DiskStore::get(const Digest& key) const { return read(key, true); }

void DiskStore::create() const {
  try {
    make_folder(folder_, 0700);
  } catch (const std::system_error& error) {
    refuse_write(folder_, error.code());
  }
}

void DiskStore::put(const Digest& key, std::string_view bytes) const {
  const std::filesystem::path path = path_of(key);
  try {
    // Who may read is decided by the top folder alone, so that its owner can choose to share it.
    make_folder(path.parent_path(), 0755);
    if (is_symlink(path.parent_path())) throw std::system_error(ELOOP, std::generic_category());
    share_like(path.parent_path(), folder_);
    replace_file(path, bytes);
  } catch (const std::system_error& error) {
    refuse_write(folder_, error.code());
  }
  mark_used(path);
  account_for(folder_, key, caps_);
  // Now and then is enough: a stray lock holds up no one.
  if (key.low % 32 < 2) sweep_locks(folder_);
}

std::vector<EntryFile> DiskStore::list() const {
  std::vector<EntryFile> files;
  for (unsigned shard = 0; shard < shard_count; ++shard)
    std::ranges::copy(list_shard(folder_, shard, false), std::back_inserter(files));
  return files;
}

void DiskStore::remove(const std::vector<EntryFile>& files) const {
  int failure = 0;
  for (const EntryFile& file : files) {
    if (unlink(path_of(file.key).c_str()) != 0 && errno != ENOENT) failure = errno;
  }
  // A folder that never was a cache gets no usage file.
  if (!files.empty() || access((folder_ + usage_name).c_str(), F_OK) == 0) recount(folder_);
  sweep_locks(folder_);
  if (failure != 0) refuse_write(folder_, {failure, std::generic_category()});
}

}  // namespace hone::cache
