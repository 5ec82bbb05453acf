// What entries hold, encoded as archive.h says.
//
//   index            := vector of (tool, manifest, key), newest first
//   binary or record := request, tool, manifest, payload
#pragma once

#include <string>
#include <vector>

#include "cache/digest.h"
#include "cache/manifest.h"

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
  std::string tool;
  Manifest manifest;
  std::string payload;
};

void fields(auto& archive, Result& result) {
  archive(result.request, result.tool, result.manifest, result.payload);
}

}  // namespace hone::cache
