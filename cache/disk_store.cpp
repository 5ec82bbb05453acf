#include "cache/disk_store.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "cache/entry.h"
#include "cache/files.h"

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

}  // namespace

DiskStore::DiskStore(const std::filesystem::path& folder) : folder_(anchored(folder)) {}

std::string DiskStore::path_of(const Digest& key) const {
  const std::string name = key.hex();
  return fmt::format("{}/{}/{}.hone", folder_, name.substr(0, 2), name.substr(2));
}

std::optional<std::string> DiskStore::get(const Digest& key) const {
  FileContent file = read_file(path_of(key), max_entry_size);
  if (file.status != FileContent::Status::read) return std::nullopt;
  return std::move(file.bytes);
}

void DiskStore::put(const Digest& key, std::string_view bytes) const {
  const std::string path = path_of(key);
  try {
    // Who may read is decided by the top folder alone, so that its owner can choose to share it.
    make_folder(std::filesystem::path(path).parent_path(), 0755);
    replace_file(path, bytes);
  } catch (const std::system_error& error) {
    throw StoreError(fmt::format("cannot write to the cache in {}: {}", folder_, error.code().message()));
  }
}

}  // namespace hone::cache
