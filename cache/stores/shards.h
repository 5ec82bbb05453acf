// The files of a cache folder. Nothing with another name is ever touched.
//
//   ab/cdef….hone              the entry whose key is abcdef…; `ab` is one of 256 shards
//   ab/cdef….hone.*.partial    one being written
//   abcdef….lock               held while that request's work is under way
//   usage.hone-usage           for each shard three integers: 1 if counted, its entries, their bytes
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cache/format/digest.h"

namespace hone::cache {

inline constexpr const char* usage_name = "/usage.hone-usage";
inline constexpr unsigned shard_count = 256;
inline unsigned shard_of(const Digest& key) { return static_cast<unsigned>(key.high >> 56); }

struct EntryFile {
  Digest key;
  std::uint64_t size = 0;
  /// Its last use, in nanoseconds since 1970.
  std::int64_t used = 0;
};

std::string entry_path(const std::string& folder, const Digest& key);

/// With `sweep`, also removes what killed writers left long ago. Follows no symbolic link.
std::vector<EntryFile> list_shard(const std::string& folder, unsigned shard, bool sweep);

/// If the top `folder` lets other users write, so does `path` from now on.
void share_like(const std::string& path, const std::string& folder);

/// Takes a lock that is this process's alone: the child of a fork does not inherit it, and it goes when
/// any descriptor of the file is closed. On failure `errno` says why.
bool try_to_lock(int file);

/// Removes the lock files that killed processes left long ago.
void sweep_locks(const std::string& folder);

}  // namespace hone::cache
