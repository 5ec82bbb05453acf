#include "replay.h"

#include <ctime>

#include "engine/tune/tuner.h"

namespace hone::bench {
namespace {

/// Works as a GPU's bench does: later points are proposed while earlier ones are under way.
class TableBench final : public tune::Bench {
 public:
  explicit TableBench(const Table& table) : table_(table) {}

  tune::Result build(const tune::Point& point) override {
    return {table_.times.at(point) ? tune::Status::ok : tune::Status::crashed};
  }
  int builders() const override { return 1; }
  bool overlaps() const override { return true; }
  tune::Result check(const tune::Point& /*point*/) override { return {}; }
  tune::Result time(const tune::Point& point, int runs) override {
    return {.times = std::vector(static_cast<std::size_t>(runs), *table_.times.at(point))};
  }
  double now() const override { return 0; }

 private:
  const Table& table_;
};

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

class TimedSearch final : public Search {
 public:
  TimedSearch(std::unique_ptr<Search> search, std::vector<double>& seconds)
      : search_(std::move(search)), seconds_(seconds) {}

  std::vector<Point> propose(std::size_t count) override {
    const double start = thread_seconds();
    std::vector<Point> points = search_->propose(count);
    seconds_.push_back(thread_seconds() - start);
    return points;
  }
  void observe(const Point& point, std::optional<double> time) override { search_->observe(point, time); }

 private:
  std::unique_ptr<Search> search_;
  std::vector<double>& seconds_;
};

}  // namespace

Replay replay(const Table& table, const Search::Factory& search, std::size_t trials, std::uint64_t seed,
              std::vector<std::vector<Search::Point>> related) {
  Replay result;
  tune::Job job;
  job.problem = {table.dimensions, [&](const Search::Point& point) { return table.rules_out(point); },
                 std::move(related), trials, seed};
  job.search = [&](const Search::Problem& problem) {
    return std::make_unique<TimedSearch>(search(problem), result.batch_seconds);
  };
  job.budget.trials = trials;
  job.default_point = table.times.begin()->first;

  TableBench bench(table);
  for (const tune::Trial& trial : tune::tune(job, bench).trials) {
    if (trial.status == tune::Status::ok) result.ranking.push_back(trial.point);
  }
  if (!result.ranking.empty()) result.score = table.best_time / *table.times.at(result.ranking.front());
  return result;
}

}  // namespace hone::bench
