#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "cache/stores/store.h"

namespace hone::testing {

/// For cache::Options::store.
class MemoryStore final : public cache::Store {
 public:
  std::optional<cache::Fetched> get(const cache::Digest& key) const override {
    ++reads;
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    return cache::Fetched{found->second, true};
  }

  void put(const cache::Digest& key, std::string_view bytes) const override {
    ++writes;
    const std::lock_guard lock(mutex_);
    entries_[key] = bytes;
  }

  mutable std::atomic<int> reads = 0;
  mutable std::atomic<int> writes = 0;

 private:
  mutable std::mutex mutex_;
  mutable std::map<cache::Digest, std::string> entries_;
};

}  // namespace hone::testing
