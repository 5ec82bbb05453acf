// The files that a result was made from, named so that a project can move.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cache/format/digest.h"

namespace hone::cache {

/// By absolute path, the digest of a file, or none for its absence.
using Contents = std::map<std::string, std::optional<Digest>>;

/// The absolute folders that files are named relative to.
struct Folders {
  std::vector<std::string> user;
  /// Those that come with the tool that made the result.
  std::vector<std::string> system;
  /// The files that count as these, whatever the disk now holds. It may be null.
  std::shared_ptr<const Contents> held;
};

/// The content, or the absence, of one file.
struct Dependency {
  enum class Base : std::uint8_t { user, system, absolute };
  Base base = Base::absolute;
  /// Which of the user or system folders.
  std::uint32_t folder = 0;
  std::string path;
  /// None if no regular file was there.
  std::optional<Digest> content;

  auto operator<=>(const Dependency&) const = default;
};

void fields(auto& archive, Dependency& file) { archive(file.base, file.folder, file.path, file.content); }

/// Sorted, without repeats.
using Manifest = std::vector<Dependency>;

/// Adds the file at the absolute `path`. A path that begins with several of the folders is added
/// under each: which one led to it is unknown, and after a move they may differ.
void add_dependency(Manifest& manifest, const Folders& folders, const std::string& path,
                    const std::optional<Digest>& content);
void merge(Manifest& manifest, const Manifest& other);

/// Checks manifests against the files as they are held or else are now, reading each file once.
class FileChecker {
 public:
  explicit FileChecker(Folders folders) : folders_(std::move(folders)) {}

  /// Where `file` is on this host; empty if its folder is unknown here.
  std::string locate(const Dependency& file) const;
  /// The first dependency that no longer holds, or null.
  const Dependency* first_changed(const Manifest& manifest, bool skip_system = false);

 private:
  Folders folders_;
  Contents seen_;
};

}  // namespace hone::cache
