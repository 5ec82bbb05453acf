// A store with one file for each key: FOLDER/ab/cdef….hone, where abcdef… is the key in hexadecimal.
// A file being written has a longer name that ends in ".partial". It takes no lock.
#pragma once

#include <filesystem>
#include <string>

#include "cache/store.h"

namespace hone::cache {

class DiskStore final : public Store {
 public:
  /// The first `put` makes the folder, for its owner alone.
  explicit DiskStore(const std::filesystem::path& folder);

  std::optional<std::string> get(const Digest& key) const override;
  void put(const Digest& key, std::string_view bytes) const override;

  std::string path_of(const Digest& key) const;

 private:
  std::string folder_;
};

}  // namespace hone::cache
