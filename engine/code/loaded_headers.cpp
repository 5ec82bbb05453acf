#include "engine/code/loaded_headers.h"

#include <sys/stat.h>

#include "backends/held_files.h"

namespace hone::detail {

LoadedHeaders::LoadedHeaders(const frontend::Snapshot& snapshot) {
  cache::Contents digests;
  for (const auto& [path, file] : snapshot.files()) {
    digests[path] = file.bytes ? std::optional(cache::digest_of(*file.bytes)) : std::nullopt;
    if (file.bytes) digests[file.canonical] = digests[path];
  }
  digests_ = std::make_shared<const cache::Contents>(std::move(digests));
}

const std::optional<cache::Digest>* LoadedHeaders::find(const std::string& path) const {
  auto found = digests_->find(path);
  if (found == digests_->end()) found = digests_->find(backend::canonical_path(path));
  return found == digests_->end() ? nullptr : &found->second;
}

void LoadedHeaders::restore_digests(cache::Manifest& manifest, const cache::Folders& folders) const {
  const cache::FileChecker files(folders);
  for (cache::Dependency& file : manifest) {
    if (const auto* digest = file.content ? find(files.locate(file)) : nullptr) file.content = *digest;
  }
}

void LoadedHeaders::refuse_later_edits(const cache::Manifest& manifest, const cache::Folders& folders) const {
  const cache::FileChecker files(folders);
  for (const cache::Dependency& file : manifest) {
    if (!file.content || file.base == cache::Dependency::Base::system) continue;
    const std::string path = files.locate(file);
    const auto* held = find(path);
    struct stat status{};
    if (held != nullptr ? *held == file.content : stat(path.c_str(), &status) != 0) continue;
    const auto changed =
        std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
    if (held != nullptr || changed > loaded_.time_since_epoch())
      frontend::fail({path}, "this header has changed since the kernel was loaded; load the kernel again");
  }
}

std::vector<backend::HeldFile> held_files(const frontend::SourceFile& file) {
  // All the paths without a file share the entry of the empty path.
  std::map<std::string, backend::HeldFile> by_canonical_path;
  for (const auto& [path, header] : file.snapshot.files()) {
    backend::HeldFile& held = by_canonical_path[header.canonical];
    if (header.bytes && held.paths.empty()) {
      const auto stripped = file.stripped_headers.find(header.canonical);
      held = {{header.canonical}, stripped != file.stripped_headers.end() ? stripped->second : *header.bytes};
    }
    held.paths.push_back(path);
  }
  std::vector<backend::HeldFile> files;
  files.reserve(by_canonical_path.size());
  for (auto& [path, held] : by_canonical_path) files.push_back(std::move(held));
  return files;
}

cache::Digest with_stripped_headers(cache::Digest key, const frontend::SourceFile& file) {
  if (file.stripped_headers.empty()) return key;
  // Their paths would tie the key to this host. The manifest says which is which.
  std::vector<cache::Digest> digests;
  digests.reserve(file.stripped_headers.size());
  for (const auto& [path, text] : file.stripped_headers) digests.push_back(cache::digest_of(text));
  std::ranges::sort(digests);
  return cache::key_of(key, digests);
}

}  // namespace hone::detail
