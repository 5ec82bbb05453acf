// Numbers of bytes as people write them. Units are powers of 1024.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hone::cache {

/// Such as 512M, 1.5 GiB or 4096B. A number without a unit counts bytes, and is refused unless it is 0 or at
/// least 1 MiB: a smaller one was meant to have a unit, and as a cap it would empty the cache.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string describe_size(std::uint64_t bytes);

}  // namespace hone::cache
