// What entries hold, encoded as archive.h says.
//
//   index            := vector of (tool, manifest, key), newest first
//   any other kind   := request, user folders, tool, manifest, payload
#pragma once

#include <string>
#include <vector>

#include "cache/format/entry.h"
#include "cache/format/manifest.h"

namespace hone::cache {

/// One result, as an index lists it.
struct Listing {
  std::string tool;
  Manifest manifest;
  Digest key;
};

void fields(auto& archive, Listing& listing) { archive(listing.tool, listing.manifest, listing.key); }

using Index = std::vector<Listing>;

/// Enough to switch among branches and compilers, and few enough that a miss stays cheap.
inline constexpr std::size_t max_index_size = 32;

/// It says where it came from, so that it can be listed without its index.
struct Result {
  Digest request;
  /// How many were searched. A manifest says nothing of others, so another number is another request.
  std::uint64_t user_folders = 0;
  std::string tool;
  Manifest manifest;
  std::string payload;
};

void fields(auto& archive, Result& result) {
  archive(result.request, result.user_folders, result.tool, result.manifest, result.payload);
}

Digest index_key(Kind kind, const Digest& request, std::uint64_t user_folders);
Digest result_key(Kind kind, const Result& result);

/// None unless the entry holds a result that belongs under its key.
std::optional<Result> result_in(const Entry& entry);

}  // namespace hone::cache
