// Where entries are kept: keys in, bytes out. A store does not read the bytes.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cache/format/digest.h"

namespace hone::cache {

/// The message names the place and the cause, and holds no secret.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Fetched {
  std::string bytes;
  /// No stranger could have put them there. Otherwise only a signature can vouch for them.
  bool is_trusted = false;
};

/// Safe to use from many threads and processes.
class Store {
 public:
  virtual ~Store() = default;

  /// None if nothing can be read under `key`. It counts as a use.
  virtual std::optional<Fetched> get(const Digest& key) const = 0;
  /// Replaces what is under `key`, all at once. Throws StoreError.
  virtual void put(const Digest& key, std::string_view bytes) const = 0;
};

}  // namespace hone::cache
