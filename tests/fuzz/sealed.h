#pragma once

#include <cstdint>
#include <string>

#include "cache/format/digest.h"

namespace hone::fuzz {

/// The input with a right checksum, which a fuzzer would never find by itself.
inline std::string sealed(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(data, data + size);
  return bytes + cache::encode(cache::digest_of(bytes));
}

}  // namespace hone::fuzz
