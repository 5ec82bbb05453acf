// A tuning space: a grid of points, some of which constraints rule out. It is never listed in full.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace hone::tune {

/// For each dimension, the index of its value.
using Point = std::vector<std::uint32_t>;

struct Space {
  /// How many values each dimension has.
  std::vector<std::uint32_t> sizes;
  /// None for an allowed point. Else a depth: every point whose first `depth` indices are the same is
  /// ruled out too.
  std::function<std::optional<std::size_t>(const Point&)> rules_out;

  /// Moves to the next point that differs within the first `depth` indices, the last of them varying
  /// fastest. Returns false if there is none.
  bool advance(Point& point, std::size_t depth) const;
  /// Moves to the first allowed point from `point` on. Returns false if there is none, or if a quarter
  /// of a million that are ruled out come first.
  bool seek(Point& point) const;
};

}  // namespace hone::tune
