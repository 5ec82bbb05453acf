// Where entries are kept: keys in, bytes out. A store neither reads nor vouches for the bytes.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cache/digest.h"

namespace hone::cache {

/// The message names the place and the cause.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Safe to use from many threads and processes.
class Store {
 public:
  virtual ~Store() = default;

  /// None if nothing can be read under `key`.
  virtual std::optional<std::string> get(const Digest& key) const = 0;
  /// Replaces what is under `key`, all at once. Throws StoreError.
  virtual void put(const Digest& key, std::string_view bytes) const = 0;
};

}  // namespace hone::cache
