// The tuner on a made-up device, whose clock moves only as work is done.
#include "engine/tune/tuner.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <latch>
#include <map>
#include <random>
#include <set>

#include "support/testing.h"

namespace hone::tune {
namespace {

struct FakeBench : Bench {
  Result build(const Point& point) override {
    ++building;
    if (on_build) on_build(point);
    --building;
    return {fails(point) == Status::compile_failed ? Status::compile_failed : Status::ok};
  }
  int builders() const override { return 4; }
  bool overlaps() const override { return can_overlap; }
  Result check(const Point& point) override {
    checked.push_back(point);
    if (fails(point) == Status::timed_out) clock += 60;
    return {fails(point), fails(point) == Status::ok ? "" : "because"};
  }
  Result time(const Point& point, int count) override {
    timed_while_building |= building > 0;
    Result result;
    for (int i = 0; i < count; ++i) {
      result.times.push_back(cost(point) * noise());
      clock += result.times.back() * 1e-6;
      if (++runs[point] == crashing_run && point == flaky) return {Status::crashed, "late"};
    }
    return result;
  }
  double now() const override { return clock; }

  std::function<double(const Point&)> cost = [](const Point& point) { return 100.0 + 10 * point[0]; };
  std::function<Status(const Point&)> fails = [](const Point&) { return Status::ok; };
  std::function<double()> noise = [] { return 1.0; };
  std::function<void(const Point&)> on_build;
  bool can_overlap = true;
  Point flaky;
  int crashing_run = 0;

  double clock = 0;
  std::atomic<int> building = 0;
  bool timed_while_building = false;
  std::vector<Point> checked;
  std::map<Point, int> runs;
};

Job job_of(const std::vector<int>& sizes) {
  Job job{.problem = {.rules_out = [](const Point&) { return std::nullopt; }, .trials = 200},
          .default_point = Point(sizes.size())};
  for (const int size : sizes) {
    Search::Dimension& dimension = job.problem.dimensions.emplace_back();
    for (int i = 1; i <= size; ++i) dimension.values.emplace_back(i);
  }
  return job;
}

TEST_CASE("a space skips whole branches that a constraint rules out") {
  int looks = 0;
  const Space space{{10, 1000, 1000, 1000}, [&](const Point& point) -> std::optional<std::size_t> {
                      ++looks;
                      return point[0] < 7 ? std::optional(1) : point[3] < 2 ? std::optional(4) : std::nullopt;
                    }};
  Point point(4);
  REQUIRE(space.seek(point));
  CHECK(point == Point{7, 0, 0, 2});
  CHECK(looks == 10);
  point = {9, 999, 999, 999};
  CHECK_FALSE(space.advance(point, 4));
}

TEST_CASE("a small space is tried whole, and failures rank last with their causes") {
  FakeBench bench;
  bench.cost = [](const Point& point) { return 1000.0 - 10 * point[0]; };
  bench.fails = [](const Point& point) {
    return point[0] == 9 ? Status::wrong_result : point[0] == 8 ? Status::compile_failed : Status::ok;
  };
  Job job = job_of({10});
  job.problem.rules_out = [](const Point& point) {
    return point[0] == 7 ? std::optional<std::size_t>(1) : std::nullopt;
  };
  const Outcome outcome = tune(job, bench);
  REQUIRE(outcome.trials.size() == 9);
  CHECK(outcome.is_complete);
  CHECK(outcome.trials[0].point == Point{6});
  CHECK(outcome.trials[0].time == doctest::Approx(940));
  CHECK(outcome.trials[7].status == Status::compile_failed);
  CHECK(outcome.trials[8].detail == "because");
  CHECK_FALSE(bench.runs.contains({9}));
}

TEST_CASE("on a drifting, spiky clock, a candidate 10% faster still wins") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto uniform = [&] { return static_cast<double>(random()) * 0x1p-32; };
    const std::uint32_t best = seed % 24;
    int run = 0;
    FakeBench bench;
    bench.cost = [&](const Point& point) { return point[0] == best ? 90.0 : 100.0 + point[0] % 5; };
    // Swings by a factor of two, with 2% of jitter, and one run in ten takes up to five times as long.
    bench.noise = [&] {
      return (1.5 + 0.5 * std::sin(++run / 150.0 + seed)) * (1 + 0.02 * uniform()) *
             (uniform() < 0.1 ? 1 + 4 * uniform() : 1);
    };
    CHECK(tune(job_of({24}), bench).trials[0].point == Point{best});
  }
}

TEST_CASE("clear losers get few runs, and finalists many") {
  FakeBench bench;
  bench.cost = [](const Point& point) { return point[0] < 2 ? 100.0 + point[0] : 500.0; };
  tune(job_of({6}), bench);
  CHECK(bench.runs[{5}] == 2);
  CHECK(bench.runs[{1}] > 20);
}

TEST_CASE("a leader that crashes in the finals is rejected, and the next wins") {
  FakeBench bench;
  bench.cost = [](const Point& point) { return 100.0 - point[0]; };
  bench.flaky = {3};
  bench.crashing_run = 15;
  const Outcome outcome = tune(job_of({4}), bench);
  CHECK(outcome.trials.front().point == Point{2});
  CHECK(outcome.trials.back().status == Status::crashed);
}

TEST_CASE("builds run in parallel, and beside trials only where they may") {
  std::latch together(4);
  FakeBench bench;
  bench.can_overlap = false;
  bench.on_build = [&](const Point& point) {
    if (point[0] < 4) together.arrive_and_wait();
  };
  CHECK(tune(job_of({40}), bench).trials.size() == 40);
  CHECK_FALSE(bench.timed_while_building);

  // The last build cannot end until the first trial has.
  std::latch first_trial(1);
  FakeBench overlapping;
  overlapping.on_build = [&](const Point& point) {
    if (point[0] == 1) first_trial.wait();
  };
  Job job = job_of({2});
  job.on_trial = [&](const Trial& trial, std::size_t) {
    if (trial.point[0] == 0) first_trial.count_down();
  };
  CHECK(tune(job, overlapping).trials.size() == 2);
}

TEST_CASE("a large space keeps to both budgets, and a larger budget extends the outcome") {
  FakeBench bench;
  bench.fails = [](const Point& point) { return point[1] % 3 == 1 ? Status::crashed : Status::ok; };
  Job job = job_of({100, 100, 100, 100, 100, 100});
  job.budget.trials = 30;
  const Outcome first = tune(job, bench);
  CHECK(first.trials.size() == 30);
  CHECK_FALSE(first.is_complete);

  bench.checked.clear();
  job.earlier = first.trials;
  job.budget.trials = 50;
  const Outcome second = tune(job, bench);
  std::set<Point> distinct;
  for (const Trial& trial : second.trials) distinct.insert(trial.point);
  CHECK(distinct.size() == 50);
  CHECK(second.trials[0].time <= first.trials[0].time);
  CHECK(bench.checked.size() <= 25);
  for (const Trial& trial : first.trials) {
    if (trial.status != Status::ok) CHECK(std::ranges::count(bench.checked, trial.point) == 0);
  }

  FakeBench slow;
  slow.cost = [](const Point&) { return 1e6; };
  job.earlier = {};
  job.budget.seconds = 20;
  const std::size_t tried = tune(job, slow).trials.size();
  CHECK(tried > 1);
  CHECK(tried < 8);
}

TEST_CASE("an extension keeps the old winner however short its time, and does not retry a failed default") {
  FakeBench bench;
  bench.cost = [](const Point& point) { return 1e6 - 1e5 * point[0]; };
  bench.fails = [](const Point& point) { return point[0] == 0 ? Status::crashed : Status::ok; };
  Job job = job_of({8});
  job.search = Search::exhaustive;
  job.budget = {6, 1e9};
  job.earlier = tune(job, bench).trials;
  bench.checked.clear();
  job.budget = {8, 1e-9};
  const Outcome outcome = tune(job, bench);
  CHECK(outcome.ran_out_of_time);
  CHECK(outcome.trials.size() == 6);
  CHECK(outcome.trials.front().point == Point{5});
  CHECK(std::ranges::count(bench.checked, Point{0}) == 0);
}

TEST_CASE("a hang does not use up the budget") {
  FakeBench bench;
  bench.fails = [](const Point& point) { return point[0] == 1 ? Status::timed_out : Status::ok; };
  CHECK(tune(job_of({5}), bench).trials.size() == 5);
}

TEST_CASE("a user's search cannot make the tuner leave the space, repeat itself or hang") {
  struct Careless : Search {
    std::vector<Point> propose(std::size_t) override { return {{0}, {2}, {2}, {3}, {99}, {1, 1}, {}}; }
    void observe(const Point&, std::optional<double>) override {}
  };
  FakeBench bench;
  Job job = job_of({5});
  job.problem.rules_out = [](const Point& point) {
    return point[0] == 3 ? std::optional<std::size_t>(1) : std::nullopt;
  };
  job.search = [](const Search::Problem&) { return std::make_unique<Careless>(); };
  tune(job, bench);
  CHECK(bench.checked == std::vector<Point>{{0}, {2}});
}

}  // namespace
}  // namespace hone::tune
