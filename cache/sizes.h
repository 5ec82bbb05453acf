// Numbers of bytes as people write them. Units are powers of 1024.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hone::cache {

/// Such as 4096, 512M or 1.5 GiB.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string describe_size(std::uint64_t bytes);

}  // namespace hone::cache
