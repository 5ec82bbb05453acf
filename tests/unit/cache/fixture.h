#pragma once

#include <string>
#include <vector>

#include "cache/lookup/cache.h"
#include "cache/stores/disk_store.h"
#include "support/testing.h"

namespace hone::testing {

/// A cache, a project with one folder of headers, and a tool with another.
struct CacheFixture {
  cache::Cache open(const std::string& name) {
    return cache::Cache({root / name, [this](const std::string& text) { warnings.push_back(text); }});
  }

  /// Of these files below `root`, as they are now.
  cache::Manifest manifest_of(const std::vector<std::string>& names) const {
    cache::Manifest manifest;
    for (const std::string& name : names) {
      std::optional<cache::Digest> content;
      if (std::filesystem::exists(root / name)) content = cache::digest_of(read_file(root / name));
      cache::add_dependency(manifest, query.folders, root / name, content);
    }
    return manifest;
  }

  /// The payload, or else "miss: " and the reason.
  std::string found() const {
    const cache::Lookup lookup = store.find(query);
    return lookup.hit ? lookup.hit->payload : "miss: " + lookup.reason;
  }
  bool misses() const { return found().starts_with("miss: "); }

  std::string path_of(const cache::Digest& key) const {
    return cache::DiskStore(root / "cache").path_of(key);
  }

  std::vector<std::filesystem::path> files() const {
    std::vector<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / "cache")) {
      if (entry.is_regular_file() && entry.path().extension() != ".hone-usage") paths.push_back(entry.path());
    }
    return paths;
  }

  TemporaryFolder root;
  std::vector<std::string> warnings;
  cache::Cache store = open("cache");
  cache::Query query{
      cache::Kind::binary, cache::digest_of("request"), "tool 1", {{root / "project"}, {root / "tool"}}};
};

}  // namespace hone::testing
