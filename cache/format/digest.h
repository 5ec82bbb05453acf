// XXH3-128 digests: the keys and checksums of the cache.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cache/format/archive.h"

namespace hone::cache {

struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// 32 lower-case hexadecimal digits.
  std::string hex() const;
  static std::optional<Digest> from_hex(std::string_view text);
  auto operator<=>(const Digest&) const = default;
};

void fields(auto& archive, Digest& digest) { archive(digest.high, digest.low); }

Digest digest_of(std::string_view bytes);

/// A key made of fields. Each carries its length, so that no two lists of fields run together.
template <class... Fields>
Digest key_of(const Fields&... items) {
  return digest_of(encode(items...));
}

/// A key's lowest bit tells stores, with no need to read the entry, whether to evict it last.
inline bool is_precious(const Digest& key) { return (key.low & 1) != 0; }
inline Digest marked(Digest key, bool precious) {
  return {key.high, (key.low & ~std::uint64_t{1}) | (precious ? 1 : 0)};
}

}  // namespace hone::cache
