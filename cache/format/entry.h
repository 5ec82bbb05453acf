// The stored form of every entry. Integers are 8 bytes, little-endian.
//
//   entry     := magic version kind key payload signature checksum
//   magic     := "hone" 0x0D 0x0A 0x1A 0x0A
//   version   := integer, 1
//   kind      := integer, a cache::Kind
//   key       := digest, the key that the entry is stored under
//   payload   := integer length, bytes
//   signature := integer length, bytes: none, or an HMAC-SHA-256 of all that comes before it
//   checksum  := digest, XXH3-128 of all that comes before it
//   digest    := integer high half, integer low half
//
// Every later version keeps the magic, the version and the checksum where they are. That is how an
// entry of a newer release is told from one whose version was damaged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cache/format/digest.h"

namespace hone::cache {

/// What an entry holds. The numbers are stored.
enum class Kind : std::uint8_t { index = 1, binary = 2, record = 3, family = 4, variants = 5, shipment = 6 };

/// 256 MiB. A larger entry is neither written nor read.
inline constexpr std::size_t max_entry_size = std::size_t{256} << 20;

struct Entry {
  Kind kind = Kind::index;
  Digest key;
  std::string payload;
  /// Empty if the entry is not signed.
  std::string signature;
};

std::string encode_entry(const Entry& entry);
/// All that comes before the signature.
std::string signed_part(const Entry& entry);

struct DecodedEntry {
  enum class Status : std::uint8_t { sound, damaged, newer_version };
  Status status = Status::damaged;
  /// If it is sound. Whether it has the key and kind that were asked for is the caller's to check.
  Entry entry;
};

/// Takes any bytes at all.
DecodedEntry decode_entry(std::string_view bytes);

}  // namespace hone::cache
