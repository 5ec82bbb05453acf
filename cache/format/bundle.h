// Results packed into one file, to be carried to another cache. Encoded as archive.h says.
//
//   bundle  := magic version entries checksum
//   magic   := "hbun" 0x0D 0x0A 0x1A 0x0A
//   version := integer, 1
//   entries := vector of strings, each an entry as entry.h says, the least recently used first
//
// It holds no index and no path: where a result goes follows from its key.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "cache/format/entry.h"

namespace hone::cache {

/// 2 GiB. A bundle is checked whole, in memory, before any of it is stored.
inline constexpr std::size_t max_bundle_size = std::size_t{2} << 30;

/// The message says what is wrong with the bundle.
class BundleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

constexpr std::string_view bundle_magic = "hbun\r\n\x1a\n";

std::string encode_bundle(const std::vector<Entry>& entries);
/// Takes any bytes at all. Every entry that it gives is a sound result under its own key.
std::vector<Entry> decode_bundle(std::string_view bytes);

}  // namespace hone::cache
