// What every strategy must do. `drive` itself checks that each point is allowed and new.
#include "unit/search/fixture.h"

namespace hone::testing {
namespace {

void for_each_search(const std::function<void(const Search::Factory&)>& test) {
  SUBCASE("model") { test(Search::model); }
  SUBCASE("exhaustive") { test(Search::exhaustive); }
  SUBCASE("random") { test(Search::random); }
  SUBCASE("pattern") { test(Search::pattern); }
}

const Objective flat = [](const Point&) { return 1.0; };
constexpr std::size_t unlimited = SIZE_MAX;

TEST_CASE("a search gives each allowed point of a medium space once, and then none") {
  for_each_search([](const Search::Factory& search) {
    Search::Problem problem = grid({10, 1, 10, 30});
    problem.rules_out = [](const Point& point) { return point[0] < point[2] ? Depth(3) : Depth(); };
    const Objective objective = [smooth = bowl({7, 0, 3, 20})](const Point& point) {
      return point[3] % 7 == 0 ? std::nullopt : smooth(point);
    };
    CHECK(drive(search, problem, objective, unlimited).size() == 55 * 30);
  });
}

TEST_CASE("a search skips the points that it has heard of") {
  for_each_search([](const Search::Factory& search) {
    CHECK(drive(search, grid({5, 5}), flat, unlimited, {{0, 0}, {4, 4}, {2, 3}}).size() == 22);
  });
}

TEST_CASE("a search goes on though all fail, or none has ended") {
  for_each_search([](const Search::Factory& search) {
    const Search::Problem problem = grid({6, 7});
    CHECK(drive(search, problem, [](const Point&) { return std::nullopt; }, unlimited).size() == 42);
    const std::vector<Point> all = search(problem)->propose(100);
    CHECK(all.size() == 42);
    CHECK(std::set(all.begin(), all.end()).size() == 42);
  });
}

TEST_CASE("a search copes with a space of one point or none") {
  for_each_search([](const Search::Factory& search) {
    CHECK(drive(search, grid({}), flat, unlimited).size() == 1);
    CHECK(drive(search, grid({1, 1}), flat, unlimited).size() == 1);
    CHECK(drive(search, grid({3, 0}), flat, unlimited).empty());
    Search::Problem problem = grid({1000, 1000, 1000, 1000});
    problem.rules_out = [](const Point&) { return Depth(0); };
    CHECK(drive(search, problem, flat, unlimited).empty());
  });
}

TEST_CASE("a search takes values of every kind") {
  for_each_search([](const Search::Factory& search) {
    Search::Problem problem = grid({});
    problem.dimensions = {{"number", {nullptr, -3, 0, 1e308, UINT64_MAX}},
                          {"text", {"a", "b", true}},
                          {"same size", {1, 1.0, false}},
                          {"list", {Value::List{}, Value::List{1, 2}, Value::List{6, "x", 0.5}}}};
    CHECK(drive(search, problem, bowl({2, 1, 0, 2}), unlimited).size() == 135);
  });
}

TEST_CASE("a search ignores related points that are ruled out or off the grid") {
  for_each_search([](const Search::Factory& search) {
    Search::Problem problem = grid({5, 5});
    problem.rules_out = [](const Point& point) { return point.at(0) == 1 ? Depth(1) : Depth(); };
    problem.related = {{}, {{1, 1}, {2, 2}, {2, 2}}, {{9, 9}, {3}}};
    CHECK(drive(search, problem, flat, unlimited).size() == 20);
  });
}

TEST_CASE("a seed decides the order") {
  for_each_search([](const Search::Factory& search) {
    const auto run = [&] { return drive(search, grid({9, 9, 9}, 5), bowl({1, 2, 3}), 40); };
    CHECK(run() == run());
  });
}

TEST_CASE("another seed gives another order") {
  for (const auto search : {Search::model, Search::random, Search::pattern})
    CHECK(drive(search, grid({9, 9, 9}, 1), flat, 8) != drive(search, grid({9, 9, 9}, 2), flat, 8));
}

TEST_CASE("the exhaustive search keeps the declared order") {
  CHECK(drive(Search::exhaustive, grid({2, 2}), flat, 9) ==
        std::vector<Point>{{0, 0}, {0, 1}, {1, 0}, {1, 1}});
}

TEST_CASE("a search finds the one in a million of 10^12 points with few looks") {
  for_each_search([](const Search::Factory& search) {
    Search::Problem problem = grid(std::vector(12, 10));
    int looks = 0;
    problem.rules_out = [&](const Point& point) {
      ++looks;
      for (std::size_t i = 0; i < point.size(); i += 2) {
        if (point[i] + point[i + 1] != 9) return Depth(i + 2);
      }
      return Depth();
    };
    CHECK(drive(search, problem, bowl(Point(12, 4)), 60).size() == 60);
    CHECK(looks < 60 * 1000);
  });
}

TEST_CASE("a search ends where allowed points cannot be found") {
  Search::Problem problem = grid({1000, 1000, 1000, 1000});
  problem.rules_out = [](const Point&) { return Depth(4); };
  CHECK(drive(Search::random, problem, flat, unlimited).empty());
}

}  // namespace
}  // namespace hone::testing
