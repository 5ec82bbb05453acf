#include "backends/cpu/spread_copy.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

namespace hone::backend::cpu {
namespace {

constexpr std::size_t least_part = 4096;

struct Copy {
  std::byte* to;
  const std::byte* from;
  std::size_t bytes;
  unsigned parts;
  std::array<std::atomic_flag, max_lanes> is_taken{};
};

/// Its own part first, and then those of lanes that have not come.
void copy_parts(void* context, unsigned lane) {
  Copy& copy = *static_cast<Copy*>(context);
  const std::size_t share = copy.bytes / copy.parts;
  for (unsigned step = 0; step < copy.parts; ++step) {
    const unsigned part = (lane + step) % copy.parts;
    if (copy.is_taken[part].test_and_set()) continue;
    const std::size_t first = part * share;
    std::memcpy(copy.to + first, copy.from + first, part + 1 < copy.parts ? share : copy.bytes - first);
  }
}

}  // namespace

void spread_copy(const Runtime& runtime, unsigned processors, void* to, const void* from, std::size_t bytes) {
  const auto parts =
      static_cast<unsigned>(std::min<std::size_t>({bytes / least_part, processors, max_lanes}));
  if (parts > 1 && can_spread()) {
    Copy copy{static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes, parts};
    runtime.spread(parts, copy_parts, &copy);
  } else if (bytes != 0) {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace hone::backend::cpu
