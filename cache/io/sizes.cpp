#include "cache/io/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

namespace hone::cache {

constexpr std::string_view prefixes = "KMGT";

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  std::string unit(end, text.end());
  std::erase(unit, ' ');
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  if (unit.empty() && number != 0 && number < 0x1p20) return std::nullopt;
  const std::size_t power = unit.empty() ? 0 : prefixes.find(unit[0]) + 1;
  if (power > 0) unit.erase(0, unit.ends_with("IB") && unit.size() == 3 ? 2 : 1);
  number = std::ldexp(number, 10 * static_cast<int>(power));
  if (error != std::errc() || !(unit.empty() || unit == "B") || !(number >= 0 && number < 0x1p63))
    return std::nullopt;
  return static_cast<std::uint64_t>(std::ceil(number));
}

std::string describe_size(std::uint64_t bytes) {
  std::size_t power = 0;
  while (power < prefixes.size() && bytes >> (10 * power + 10) != 0) ++power;
  if (power == 0) return fmt::format("{} B", bytes);
  return fmt::format("{:.1f} {}iB", std::ldexp(static_cast<double>(bytes), -10 * static_cast<int>(power)),
                     prefixes[power - 1]);
}

}  // namespace hone::cache
