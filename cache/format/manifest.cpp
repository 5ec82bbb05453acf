#include "cache/format/manifest.h"

#include <algorithm>

#include "cache/io/files.h"

namespace hone::cache {
namespace {

/// Far beyond any header that a compiler would finish.
constexpr std::size_t max_file_size = std::size_t{1} << 30;

/// Stands for a file that could not be read. No content has this digest in practice, so it matches
/// neither a file nor the absence of one.
constexpr Digest unreadable{};

std::optional<Digest> content_of(const std::string& path) {
  const FileContent file = read_file(path, max_file_size);
  if (file.status == FileContent::Status::absent) return std::nullopt;
  return file.status == FileContent::Status::read ? digest_of(file.bytes) : unreadable;
}

/// Only slashes are tidied. Resolving ".." would name another file where a folder is a symbolic link.
std::optional<std::string_view> relative_to(std::string_view folder, std::string_view path) {
  if (folder.empty()) return std::nullopt;
  while (folder.ends_with('/')) folder.remove_suffix(1);
  if (!path.starts_with(folder)) return std::nullopt;
  path.remove_prefix(folder.size());
  if (!path.starts_with('/')) return std::nullopt;
  while (path.starts_with('/')) path.remove_prefix(1);
  return path;
}

void insert(Manifest& manifest, Dependency file) {
  const auto place = std::ranges::lower_bound(manifest, file);
  if (place == manifest.end() || *place != file) manifest.insert(place, std::move(file));
}

}  // namespace

void add_dependency(Manifest& manifest, const Folders& folders, const std::string& path,
                    const std::optional<Digest>& content) {
  bool added = false;
  const auto add_under = [&](Dependency::Base base, const std::vector<std::string>& list) {
    for (std::size_t i = 0; i < list.size(); ++i) {
      const auto rest = relative_to(list[i], path);
      if (!rest) continue;
      insert(manifest, {base, static_cast<std::uint32_t>(i), std::string(*rest), content});
      added = true;
    }
  };
  add_under(Dependency::Base::user, folders.user);
  add_under(Dependency::Base::system, folders.system);
  if (!added) insert(manifest, {Dependency::Base::absolute, 0, path, content});
}

void merge(Manifest& manifest, const Manifest& other) {
  Manifest both;
  std::ranges::set_union(manifest, other, std::back_inserter(both));
  manifest = std::move(both);
}

std::string FileChecker::locate(const Dependency& file) const {
  if (file.base == Dependency::Base::absolute) return file.path;
  const std::vector<std::string>& list =
      file.base == Dependency::Base::user ? folders_.user : folders_.system;
  if (file.folder >= list.size() || list[file.folder].empty()) return {};
  const std::string& folder = list[file.folder];
  return folder.ends_with('/') ? folder + file.path : folder + '/' + file.path;
}

const Dependency* FileChecker::first_changed(const Manifest& manifest, bool skip_system) {
  for (const Dependency& file : manifest) {
    if (skip_system && file.base == Dependency::Base::system) continue;
    std::string path = locate(file);
    if (path.empty()) return &file;
    const auto [seen, is_new] = seen_.try_emplace(std::move(path));
    const bool is_held = folders_.held && folders_.held->contains(seen->first);
    if (is_new) seen->second = is_held ? folders_.held->at(seen->first) : content_of(seen->first);
    if (seen->second != file.content) return &file;
  }
  return nullptr;
}

}  // namespace hone::cache
