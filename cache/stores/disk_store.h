// A store with one file for each key, laid out as shards.h says. It takes no lock.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cache/stores/store.h"
#include "cache/stores/usage.h"

namespace hone::cache {

class DiskStore final : public Store {
 public:
  /// Makes nothing yet.
  explicit DiskStore(const std::filesystem::path& folder, Caps caps = {});

  std::optional<Fetched> get(const Digest& key) const override;
  void put(const Digest& key, std::string_view bytes) const override;

  /// As `get`, but it does not count as a use and writes nothing.
  std::optional<Fetched> peek(const Digest& key) const { return read(key, false); }
  /// Every entry. This scans the whole folder.
  std::vector<EntryFile> list() const;
  /// Also collects stray files. Throws StoreError.
  void remove(const std::vector<EntryFile>& files) const;

  /// Makes the folder, for its owner alone. Throws StoreError.
  void create() const;
  /// Whether it is there, and someone other than this user and root can change it.
  bool is_open_to_strangers() const;

  const std::string& folder() const { return folder_; }
  std::string path_of(const Digest& key) const { return entry_path(folder_, key); }

 private:
  std::optional<Fetched> read(const Digest& key, bool is_use) const;

  std::string folder_;
  Caps caps_;
};

/// A folder underneath the cache, such as one in a container image. Nothing in it is ever changed.
class Layer final : public Store {
 public:
  explicit Layer(const std::filesystem::path& folder) : disk_(folder) {}

  std::optional<Fetched> get(const Digest& key) const override { return disk_.peek(key); }
  void put(const Digest&, std::string_view) const override {
    throw StoreError(disk_.folder() + " is a read-only layer");
  }

 private:
  DiskStore disk_;
};

}  // namespace hone::cache
