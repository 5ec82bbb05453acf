// Keeps a cache folder within its caps, without scanning all of it and without a lock.
//
// Whoever changes a shard counts that shard anew and writes the result to the usage file, so an error
// from a race or a killed process lasts only until the next change. Eviction takes the least recently
// used of a sample of shards; a cache of up to a thousand entries is sampled whole.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "cache/stores/shards.h"

namespace hone::cache {

/// For each, 0 is no cap.
struct Caps {
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;
};

/// Recounts the shard that has just gained `newest`, then evicts others until the caps hold.
void account_for(const std::string& folder, const Digest& newest, Caps caps);

/// Recounts every shard, after changes that were not accounted for.
void recount(const std::string& folder);

/// The least recently used first, and the precious after all others.
void sort_for_eviction(std::vector<EntryFile>& files);

}  // namespace hone::cache
