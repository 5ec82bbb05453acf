// The allowed points that a search has not yet proposed or heard of, and ways to find them without
// listing the space.
#pragma once

#include <hone/search.h>

#include <unordered_map>
#include <unordered_set>

#include "engine/search/dice.h"
#include "engine/tune/space.h"

namespace hone::search {

using Point = Search::Point;

struct PointHash {
  std::size_t operator()(const Point& point) const;
};
using PointSet = std::unordered_set<Point, PointHash>;

class Untried {
 public:
  explicit Untried(const Search::Problem& problem);

  /// Whether it has an index for each dimension, and each names a value.
  bool is_on_grid(const Point& point) const;
  /// For a point on the grid.
  bool contains(const Point& point);
  void remove(const Point& point);

  /// The first in the declared order. None if none is left, or if the next lies behind so many refusals
  /// that looking would take longer than a tuning.
  std::optional<Point> first();
  /// One at random, from a bounded number of attempts: none says little about what is left.
  std::optional<Point> sample();
  /// One at random where that is easy, else the first.
  std::optional<Point> any();
  /// Changes indices that the constraints object to, though never that of dimension `kept`, until the
  /// point is allowed. None if that takes too long or leads to a point that was tried.
  std::optional<Point> repair(Point point, std::optional<std::size_t> kept = std::nullopt);
  /// Those that differ from `center` in one dimension. Of a long dimension, values at doubling distances.
  std::vector<Point> neighbours(const Point& center);
  /// One that differs from `center` in a few dimensions, from one attempt.
  std::optional<Point> mutate(Point center);

  Dice& dice() { return dice_; }

 private:
  std::optional<std::size_t> rules_out(const Point& point);
  void change(Point& point, std::size_t dimension);

  tune::Space space_;
  /// The dimensions that have several values.
  std::vector<std::size_t> free_;
  Dice dice_;
  PointSet tried_;
  /// The same points, in an order that does not depend on the standard library.
  std::vector<Point> history_;
  std::unordered_map<Point, std::optional<std::size_t>, PointHash> verdicts_;
  /// All points before it were tried or are ruled out. None once that holds for the whole space.
  std::optional<Point> cursor_;
};

/// Up to `count` points from `next`, which gives none when it has no more.
template <class Next>
std::vector<Point> take(Untried& untried, std::size_t count, const Next& next) {
  std::vector<Point> points;
  while (points.size() < count) {
    std::optional<Point> point = next();
    if (!point) break;
    untried.remove(*point);
    points.push_back(std::move(*point));
  }
  return points;
}

}  // namespace hone::search
