#include <limits>

#include "engine/search/untried.h"

namespace hone::search {
namespace {

/// Random points tried before each climb, which starts from the best of them.
constexpr std::size_t scouts = 8;

class PatternSearch final : public Search {
 public:
  explicit PatternSearch(const Problem& problem) : untried_(problem) {
    for (const std::vector<Point>& ranking : problem.related) {
      if (!ranking.empty() && untried_.is_on_grid(ranking[0])) queue_.insert(queue_.begin(), ranking[0]);
    }
  }

  std::vector<Point> propose(std::size_t count) override {
    return take(untried_, count, [&] { return next(); });
  }

  void observe(const Point& point, std::optional<double> time) override {
    untried_.remove(point);
    if (!time || !(*time < best_time_) || !untried_.is_on_grid(point)) return;
    best_time_ = *time;
    new_center_ = point;
  }

 private:
  std::optional<Point> next() {
    if (new_center_ && scouts_left_ == 0) {
      queue_ = untried_.neighbours(*new_center_);
      untried_.dice().shuffle(queue_);
      new_center_.reset();
    }
    while (!queue_.empty()) {
      Point point = std::move(queue_.back());
      queue_.pop_back();
      if (untried_.contains(point)) return point;
    }
    if (scouts_left_ == 0) {
      scouts_left_ = scouts;
      best_time_ = std::numeric_limits<double>::infinity();
    }
    --scouts_left_;
    return untried_.any();
  }

  Untried untried_;
  /// The next to try is last.
  std::vector<Point> queue_;
  std::size_t scouts_left_ = scouts;
  /// Since the last restart.
  double best_time_ = std::numeric_limits<double>::infinity();
  /// The point with that time, until its neighbours are queued.
  std::optional<Point> new_center_;
};

}  // namespace
}  // namespace hone::search

std::unique_ptr<hone::Search> hone::Search::pattern(const Problem& problem) {
  return std::make_unique<search::PatternSearch>(problem);
}
