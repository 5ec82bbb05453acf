// Synthetic spaces, and a driver that checks the contract of a search at each step.
#pragma once

#include <doctest/doctest.h>
#include <hone/search.h>

#include <algorithm>
#include <deque>
#include <set>

namespace hone::testing {

using Point = Search::Point;
using Depth = std::optional<std::size_t>;
using Objective = std::function<std::optional<double>(const Point&)>;

/// Each dimension has the values from 1 to its size.
inline Search::Problem grid(const std::vector<int>& sizes, std::uint64_t seed = 1) {
  Search::Problem problem{.rules_out = [](const Point&) { return Depth(); }, .seed = seed};
  for (const int size : sizes) {
    Search::Dimension& dimension = problem.dimensions.emplace_back();
    for (int value = 1; value <= size; ++value) dimension.values.emplace_back(value);
  }
  return problem;
}

/// 1 at `center`, and rising with the distance from it.
inline Objective bowl(Point center) {
  return [center = std::move(center)](const Point& point) {
    double time = 1;
    for (std::size_t i = 0; i < center.size(); ++i) time += 0.1 * std::abs(1.0 * point[i] - center[i]);
    return time;
  };
}

/// The points proposed, in order. Keeps up to 8 under way, and ends them out of order.
inline std::vector<Point> drive(const Search::Factory& factory, const Search::Problem& problem,
                                const Objective& objective, std::size_t trials,
                                const std::vector<Point>& earlier = {}) {
  const std::unique_ptr<Search> search = factory(problem);
  std::set<Point> seen(earlier.begin(), earlier.end());
  for (const Point& point : earlier) search->observe(point, objective(point));
  std::vector<Point> proposed;
  std::deque<Point> under_way;
  do {
    if (under_way.size() <= 4 && proposed.size() < trials) {
      const std::size_t count = std::min<std::size_t>(4, trials - proposed.size());
      const std::vector<Point> points = search->propose(count);
      REQUIRE(points.size() <= count);
      for (const Point& point : points) {
        REQUIRE(std::ranges::equal(point, problem.dimensions, [](auto index, const auto& dimension) {
          return index < dimension.values.size();
        }));
        REQUIRE_FALSE(problem.rules_out(point));
        REQUIRE(seen.insert(point).second);
        proposed.push_back(point);
        under_way.insert(under_way.begin() + std::ssize(under_way) / 2, point);
      }
      if (!points.empty()) continue;
    }
    if (under_way.empty()) break;
    search->observe(under_way.front(), objective(under_way.front()));
    under_way.pop_front();
  } while (true);
  return proposed;
}

}  // namespace hone::testing
