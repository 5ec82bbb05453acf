// Tries the points with the most expected improvement. They are sought in a pool of candidates that
// lives from batch to batch: it gains random points and the neighbours of good ones, and loses its worst.
#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "engine/search/prior.h"

namespace hone::search {
namespace {

/// Points tried before the model is asked.
constexpr std::size_t opening_points = 8;
/// How many of those come from related rankings. The others guard against a misleading one.
constexpr std::size_t opening_favourites = 4;
/// Each of the others is the most promising of this many random points.
constexpr int opening_draws = 16;
/// What a full likeness to an earlier opening point costs, in units of a guess.
constexpr double likeness_penalty = 1;

constexpr std::size_t pool_size = 300;
constexpr int samples_per_batch = 32;
/// The fastest points so far, whose surroundings join the pool.
constexpr std::size_t leader_count = 5;
constexpr int mutations_per_leader = 8;
/// Times in each batch that the neighbours of the best candidate join the pool.
constexpr int climbs = 2;
/// After so many points, every few are a single step from the fastest, whatever the model says: it can be
/// wrongly sure of values that it never tried.
constexpr std::size_t steps_from = 48;
constexpr std::size_t step_period = 4;

class ModelSearch final : public Search {
 public:
  explicit ModelSearch(const Problem& problem)
      : untried_(problem), prior_(problem, untried_), surrogate_(prior_.covariance()) {}

  std::vector<Point> propose(std::size_t count) override {
    bool is_prepared = false;
    return take(untried_, count, [&] {
      std::optional<Point> point;
      if (proposed_ < opening_points || observed_ < 2) {
        point = next_opening();
      } else {
        if (!std::exchange(is_prepared, true)) prepare();
        if (proposed_ >= steps_from && proposed_ % step_period == 0) point = next_step();
        if (!point) point = next_from_pool();
      }
      if (!point) point = untried_.any();
      if (point) surrogate_.expect(prior_.place(*point));
      ++proposed_;
      return point;
    });
  }

  void observe(const Point& point, std::optional<double> time) override {
    if (!untried_.is_on_grid(point)) return;
    untried_.remove(point);
    surrogate_.observe(prior_.place(point), time && !std::isnan(*time)
                                                ? std::max(*time, 1e-9)
                                                : std::numeric_limits<double>::infinity());
    proposed_ = std::max(proposed_, observed_++);
  }

 private:
  /// A point that is guessed to be fast and is unlike the openings before it.
  std::optional<Point> next_opening() {
    std::optional<Place> best;
    double lowest = 0;
    const auto consider = [&](const Point& point) {
      Place place = prior_.place(point);
      float likeness = 0;
      for (const Features& earlier : openings_)
        likeness = std::max(likeness, prior_.covariance().between(place.features, earlier));
      const double cost = place.guess + likeness_penalty * likeness;
      if (best && cost >= lowest) return;
      best = std::move(place);
      lowest = cost;
    };
    if (openings_.size() < opening_favourites) {
      for (const Point& point : prior_.favourites()) {
        if (!untried_.contains(point)) continue;
        consider(point);
        // The nearest ranking's winner is always tried.
        if (openings_.empty()) break;
      }
    }
    for (int draws = best ? 0 : opening_draws; draws > 0; --draws) {
      if (const std::optional<Point> point = untried_.sample()) consider(*point);
    }
    if (!best) return std::nullopt;
    if (openings_.size() < opening_points) openings_.push_back(best->features);
    return best->point;
  }

  void prepare() {
    surrogate_.update();
    std::erase_if(pool_,
                  [&](const Candidate& candidate) { return !untried_.contains(candidate.place.point); });
    for (Candidate& candidate : pool_) surrogate_.predict(candidate);
    if (pool_.empty()) {
      for (const Point& point : prior_.favourites()) {
        if (untried_.contains(point)) admit(point);
      }
    }
    for (int i = 0; i < samples_per_batch; ++i) admit(untried_.sample());
    for (const Point& leader : surrogate_.leaders(leader_count)) {
      for (const Point& point : untried_.neighbours(leader)) admit(point);
      for (int i = 0; i < mutations_per_leader; ++i) admit(untried_.mutate(leader));
    }
    for (int i = 0; i < climbs && !pool_.empty(); ++i) {
      const Point top = std::ranges::max_element(pool_, {}, &Candidate::gain)->place.point;
      for (const Point& point : untried_.neighbours(top)) admit(point);
    }
    std::ranges::sort(pool_, std::greater(), [](const Candidate& candidate) {
      return std::tie(candidate.gain, candidate.place.point);
    });
    for (; pool_.size() > pool_size; pool_.pop_back()) pooled_.erase(pool_.back().place.point);
  }

  void admit(const std::optional<Point>& point) {
    if (!point || !pooled_.insert(*point).second) return;
    surrogate_.predict(pool_.emplace_back(Candidate{prior_.place(*point)}));
  }

  /// The fastest point with one index moved by one.
  std::optional<Point> next_step() {
    const std::vector<Point> fastest = surrogate_.leaders(1);
    if (fastest.empty()) return std::nullopt;
    std::vector<Point> steps = untried_.neighbours(fastest[0]);
    std::erase_if(steps, [&](const Point& point) {
      const auto [moved, original] = std::ranges::mismatch(point, fastest[0]);
      return *moved != *original + 1 && *moved + 1 != *original;
    });
    if (steps.empty()) return std::nullopt;
    Point step = untried_.dice().pick(steps);
    std::erase_if(pool_, [&](const Candidate& candidate) { return candidate.place.point == step; });
    return step;
  }

  std::optional<Point> next_from_pool() {
    if (pool_.empty()) return std::nullopt;
    for (Candidate& candidate : pool_) surrogate_.revise(candidate);
    const auto best = std::ranges::max_element(pool_, {}, &Candidate::gain);
    Point point = std::move(best->place.point);
    pool_.erase(best);
    return point;
  }

  Untried untried_;
  Prior prior_;
  Surrogate surrogate_;
  /// An extended record's trials count as proposed, so that it needs no second opening.
  std::size_t proposed_ = 0;
  std::size_t observed_ = 0;
  std::vector<Features> openings_;
  std::vector<Candidate> pool_;
  /// The points that are in the pool, or left it to be tried.
  PointSet pooled_;
};

}  // namespace
}  // namespace hone::search

std::unique_ptr<hone::Search> hone::Search::model(const Problem& problem) {
  return std::make_unique<search::ModelSearch>(problem);
}
