#include "engine/tune/space.h"

#include <algorithm>

namespace hone::tune {

bool Space::advance(Point& point, std::size_t depth) const {
  std::fill(point.begin() + static_cast<std::ptrdiff_t>(depth), point.end(), 0);
  while (depth-- > 0) {
    if (++point[depth] < sizes[depth]) return true;
    point[depth] = 0;
  }
  return false;
}

bool Space::seek(Point& point) const {
  for (int looks = 0; looks < 1 << 18; ++looks) {
    const std::optional<std::size_t> depth = rules_out(point);
    if (!depth) return true;
    if (!advance(point, *depth)) break;
  }
  return false;
}

}  // namespace hone::tune
