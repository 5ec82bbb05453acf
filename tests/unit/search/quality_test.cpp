#include <cmath>

#include "unit/search/fixture.h"

namespace hone::testing {
namespace {

/// The best time found, as a mean over seeds.
double best_time(const Search::Factory& search, Search::Problem problem, const Objective& objective,
                 std::size_t trials) {
  constexpr int seeds = 5;
  double sum = 0;
  for (problem.seed = 0; problem.seed < seeds; ++problem.seed) {
    double best = INFINITY;
    for (const Point& point : drive(search, problem, objective, trials))
      best = std::min(best, objective(point).value_or(INFINITY));
    sum += best;
  }
  return sum / seeds;
}

/// What a tuning would record.
std::vector<Point> ranking(const Search::Problem& problem, const Objective& objective) {
  std::vector<Point> points = drive(Search::model, problem, objective, 100);
  std::ranges::sort(points, {}, [&](const Point& point) { return std::pair(objective(point), point); });
  return points;
}

const Point center{2, 6, 4, 1, 5, 3};
const Search::Problem space = grid(std::vector(6, 8));

TEST_CASE("the model and the pattern search beat chance, though many points fail") {
  const Objective objective = [smooth = bowl(center)](const Point& point) {
    return point[0] + point[1] > 9 ? std::nullopt : smooth(point);
  };
  const double loss = best_time(Search::random, space, objective, 100) - 1;
  CHECK(best_time(Search::model, space, objective, 100) - 1 < loss / 4);
  CHECK(best_time(Search::pattern, space, objective, 100) - 1 < loss);
}

TEST_CASE("the model beats chance among 10^12 points with constraints") {
  Search::Problem problem = grid(std::vector(12, 10));
  problem.rules_out = [](const Point& point) { return point[0] + point[5] > 6 ? Depth(6) : Depth(); };
  CHECK(best_time(Search::model, problem, bowl(center), 100) - 1 <
        (best_time(Search::random, problem, bowl(center), 100) - 1) / 2);
}

TEST_CASE("a related ranking gives the model a head start") {
  Search::Problem warm = space;
  warm.related = {ranking(space, bowl({2, 6, 4, 1, 5, 4}))};
  CHECK(drive(Search::model, warm, bowl(center), 1)[0] == warm.related[0][0]);
  CHECK(best_time(Search::model, warm, bowl(center), 20) - 1 <
        (best_time(Search::model, space, bowl(center), 20) - 1) / 2);
}

TEST_CASE("a misleading ranking does not trap the model") {
  Search::Problem misled = space;
  misled.related = {ranking(space, bowl({7, 0, 0, 7, 0, 7}))};
  CHECK(best_time(Search::model, misled, bowl(center), 100) - 1 <
        (best_time(Search::random, space, bowl(center), 100) - 1) / 4);
}

TEST_CASE("the model builds on the trials of a record that is extended") {
  std::vector<Point> earlier = drive(Search::random, space, bowl(center), 600);
  const Objective objective = bowl(center);
  const Point found = std::ranges::min(drive(Search::model, space, objective, 24, earlier), {}, objective);
  CHECK(objective(found) < objective(std::ranges::min(earlier, {}, objective)));
}

}  // namespace
}  // namespace hone::testing
