#include "engine/search/untried.h"

#include <algorithm>

namespace hone::search {
namespace {

/// Refusals in a row after which a walk through the space gives up: a few seconds' worth.
constexpr int max_refusals = 500'000;
constexpr int repairs_per_dimension = 4;
/// Attempts of `any` before it settles for the declared order.
constexpr int max_attempts = 32;
/// Bounds the memory of a long search.
constexpr std::size_t max_verdicts = 100'000;
/// Up to this many values, all of a dimension are neighbours.
constexpr std::uint32_t short_dimension = 32;

}  // namespace

std::size_t PointHash::operator()(const Point& point) const {
  std::size_t hash = 0;
  for (const std::uint32_t index : point) hash = hash * 1'000'003 + index;
  return hash;
}

Untried::Untried(const Search::Problem& problem) : space_{{}, problem.rules_out}, dice_(problem.seed) {
  if (!space_.rules_out) space_.rules_out = [](const Point&) { return std::optional<std::size_t>(); };
  for (const Search::Dimension& dimension : problem.dimensions) {
    if (dimension.values.size() > 1) free_.push_back(space_.sizes.size());
    space_.sizes.push_back(static_cast<std::uint32_t>(dimension.values.size()));
  }
  if (const Point origin(space_.sizes.size()); is_on_grid(origin)) cursor_ = origin;
}

bool Untried::is_on_grid(const Point& point) const {
  return std::ranges::equal(point, space_.sizes, std::less());
}

bool Untried::contains(const Point& point) { return !tried_.contains(point) && !rules_out(point); }

void Untried::remove(const Point& point) {
  if (is_on_grid(point) && tried_.insert(point).second) history_.push_back(point);
}

std::optional<std::size_t> Untried::rules_out(const Point& point) {
  if (const auto known = verdicts_.find(point); known != verdicts_.end()) return known->second;
  if (verdicts_.size() == max_verdicts) verdicts_.clear();
  return verdicts_.emplace(point, space_.rules_out(point)).first->second;
}

std::optional<Point> Untried::first() {
  for (int refusals = 0; cursor_;) {
    std::size_t depth = cursor_->size();
    if (!tried_.contains(*cursor_)) {
      const std::optional<std::size_t> refusal = space_.rules_out(*cursor_);
      if (!refusal) break;
      depth = std::min(depth, *refusal);
      ++refusals;
    }
    if (refusals == max_refusals || !space_.advance(*cursor_, depth)) cursor_.reset();
  }
  return cursor_;
}

std::optional<Point> Untried::sample() {
  Point point(space_.sizes.size());
  if (!is_on_grid(point)) return std::nullopt;
  for (const std::size_t dimension : free_) point[dimension] = dice_.below(space_.sizes[dimension]);
  return repair(std::move(point));
}

std::optional<Point> Untried::any() {
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    if (std::optional<Point> point = sample()) return point;
  }
  // Allowed points are rare, or few are left. They tend to lie near each other.
  for (int attempt = 0; attempt < max_attempts && !history_.empty(); ++attempt) {
    if (std::optional<Point> point = mutate(dice_.pick(history_))) return point;
  }
  return first();
}

void Untried::change(Point& point, std::size_t dimension) {
  const std::uint32_t other = dice_.below(space_.sizes[dimension] - 1);
  point[dimension] = other < point[dimension] ? other : other + 1;
}

std::optional<Point> Untried::repair(Point point, std::optional<std::size_t> kept) {
  std::optional<std::size_t> depth = rules_out(point);
  for (std::size_t step = 0; depth && step < repairs_per_dimension * free_.size(); ++step) {
    const auto suspects = static_cast<std::size_t>(std::ranges::lower_bound(free_, *depth) - free_.begin());
    if (suspects == 0) break;
    // The last dimension within the depth is sure to matter; any earlier one may.
    const std::size_t dimension = free_[dice_.below(3) > 0 ? suspects - 1 : dice_.below(suspects)];
    if (dimension == kept) continue;
    const std::uint32_t before = point[dimension];
    change(point, dimension);
    const std::optional<std::size_t> after = rules_out(point);
    // A change to an earlier dimension stays only if it helps.
    if (after && (*after < *depth || (*after == *depth && dimension != free_[suspects - 1]))) {
      point[dimension] = before;
    } else {
      depth = after;
    }
  }
  if (depth || tried_.contains(point)) return std::nullopt;
  return point;
}

std::vector<Point> Untried::neighbours(const Point& center) {
  std::vector<Point> found;
  Point point = center;
  for (const std::size_t dimension : free_) {
    const std::int64_t size = space_.sizes[dimension];
    for (std::int64_t step = 1; step<size; step += size> short_dimension ? step : 1) {
      for (const std::int64_t index : {center[dimension] - step, center[dimension] + step}) {
        if (index < 0 || index >= size) continue;
        point[dimension] = static_cast<std::uint32_t>(index);
        if (contains(point)) found.push_back(point);
      }
    }
    point[dimension] = center[dimension];
  }
  return found;
}

std::optional<Point> Untried::mutate(Point center) {
  if (free_.empty()) return std::nullopt;
  std::size_t dimension = 0;
  for (std::uint32_t changes = 1 + dice_.below(3); changes > 0; --changes) {
    dimension = dice_.pick(free_);
    change(center, dimension);
  }
  return repair(std::move(center), dimension);
}

}  // namespace hone::search
