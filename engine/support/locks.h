// The only locks of the engine's own. Warm launches take neither, and a fork leaves neither held.
#pragma once

#include <mutex>

#include "cache/format/digest.h"

namespace hone::detail {

/// Guards changes to the maps and tables of all engines. Nothing that waits, compiles or calls the
/// application may run under it.
[[nodiscard]] std::unique_lock<std::mutex> lock_state();

/// Lets one thread at a time do the work that a key names. The others wait, then look for its result.
class KeyLock {
 public:
  explicit KeyLock(cache::Digest key);
  KeyLock(const KeyLock&) = delete;
  KeyLock& operator=(const KeyLock&) = delete;
  ~KeyLock();

 private:
  cache::Digest key_;
};

}  // namespace hone::detail
