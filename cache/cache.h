// Results by key, each valid only for the tool that made it and the files that it was made from.
//
// A lookup takes two steps. The request's key names an index, which lists what that request has
// given so far: for each result the tool, the manifest and the result's own key.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cache/digest.h"
#include "cache/manifest.h"

namespace hone::cache {

/// What an entry holds. The numbers are stored.
enum class Kind : std::uint8_t { index = 1, binary = 2, record = 3, family = 4 };

struct Options {
  /// Empty if there is none: then every lookup misses. Created by the first write.
  std::filesystem::path folder;
  /// Told once that results cannot be stored.
  std::function<void(const std::string&)> warn;
};

struct Query {
  Kind kind = Kind::binary;
  Digest request;
  /// The build of the tool. Empty if this host has none: then any build's result serves, and system
  /// files go unchecked.
  std::string tool;
  Folders folders;
};

struct Hit {
  /// The result's own key.
  Digest key;
  std::string payload;
  Manifest manifest;
};

struct Lookup {
  std::optional<Hit> hit;
  /// For a miss, why, such as "common.cuh has changed".
  std::string reason;
};

/// Safe to use from many threads and processes. No failure of storage throws: it is a miss.
class Cache {
 public:
  explicit Cache(Options options);
  ~Cache();

  Lookup find(const Query& query) const;
  /// Returns the result's own key.
  Digest put(const Query& query, const Manifest& manifest, std::string_view payload) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hone::cache
