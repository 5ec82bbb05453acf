// A kernel's headers as they were at its load, for compilers and for the cache.
#pragma once

#include <chrono>

#include "backends/compiler.h"
#include "cache/format/manifest.h"
#include "frontend/source/source_file.h"

namespace hone::detail {

class LoadedHeaders {
 public:
  /// The moment of the load is now.
  explicit LoadedHeaders(const frontend::Snapshot& snapshot);

  /// Of what the user wrote, by each path and by its canonical form.
  const std::shared_ptr<const cache::Contents>& digests() const { return digests_; }

  /// Makes the manifest of a compile name what the user wrote, and not what was left of it.
  void restore_digests(cache::Manifest& manifest, const cache::Folders& folders) const;

  /// Throws SourceError if a file that the load did not read, such as a library's, has changed since.
  void refuse_later_edits(const cache::Manifest& manifest, const cache::Folders& folders) const;

 private:
  const std::optional<cache::Digest>* find(const std::string& path) const;

  std::shared_ptr<const cache::Contents> digests_;
  std::chrono::system_clock::time_point loaded_ = std::chrono::system_clock::now();
};

/// What a compiler reads of the user's headers.
std::vector<backend::HeldFile> held_files(const frontend::SourceFile& file);

/// Extends the key of a request to the compiler by the headers that host code was dropped from.
cache::Digest with_stripped_headers(cache::Digest key, const frontend::SourceFile& file);

}  // namespace hone::detail
