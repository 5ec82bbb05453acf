#include "engine/search/surrogate.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hone::search {
namespace {

/// With more samples than this, all but the fastest and the latest are forgotten, which bounds the cost.
constexpr std::size_t max_samples = 288;
constexpr std::size_t kept_fastest = 128;
constexpr std::size_t kept_latest = 80;
/// The weights are fitted anew whenever the samples have grown by this factor.
constexpr double fit_growth = 1.3;
constexpr std::size_t min_fitted = 8;
/// A fit takes time cubic in its samples.
constexpr std::size_t max_fitted = 112;
/// The prior on the factor for guesses is about 1, with this precision.
constexpr double trust_precision = 2;
/// Added to a rank before its logarithm is taken, so that the first few are not set too far apart.
constexpr double rank_offset = 3;
/// A score is this much of the rank's logarithm, less the speed as a share of the best.
constexpr double rank_share = 0.6;
/// Widens the predictions: a model fitted to points of its own choice is too sure of the rest.
constexpr double boldness = 1.5;

}  // namespace

void Surrogate::expect(const Place& place) {
  samples_.push_back({place});
  if (modelled_ + 1 != samples_.size() || modelled_ >= 2 * max_samples) return;
  process_.add(place.features);
  ++modelled_;
}

void Surrogate::observe(const Place& place, double time) {
  const auto known = std::find_if(samples_.rbegin(), samples_.rend(),
                                  [&](const Sample& sample) { return sample.place.point == place.point; });
  if (known == samples_.rend()) {
    samples_.push_back({place, time});
  } else {
    known->time = time;
  }
}

void Surrogate::update() {
  rank();
  const bool is_full = samples_.size() > max_samples;
  if (is_full) forget();
  if (is_full || order_.size() >= std::max(next_fit_, min_fitted)) refit();
  for (; modelled_ < samples_.size(); ++modelled_) process_.add(samples_[modelled_].place.features);
  solve();
}

void Surrogate::rank() {
  order_.clear();
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (samples_[i].time) order_.push_back(i);
  }
  const auto time_of = [&](std::size_t sample) { return *samples_[sample].time; };
  std::ranges::sort(order_, {}, [&](std::size_t sample) { return std::pair(time_of(sample), sample); });
  for (const std::size_t sample : order_) {
    // Equal times share the middle of their ranks.
    const auto equals = std::ranges::equal_range(order_, time_of(sample), {}, time_of);
    const auto doubled = 2 * (equals.begin() - order_.begin()) + std::ssize(equals) - 1;
    const double rank = static_cast<double>(doubled) / 2;
    const double speed = std::isinf(time_of(sample)) ? 0 : time_of(order_[0]) / time_of(sample);
    samples_[sample].score = static_cast<float>(rank_share * std::log(rank + rank_offset) - speed);
  }
}

void Surrogate::forget() {
  std::vector<bool> is_kept(samples_.size());
  for (std::size_t i = 0; i < std::min(kept_fastest, order_.size()); ++i) is_kept[order_[i]] = true;
  std::vector<Sample> kept;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    if (is_kept[i] || i + kept_latest >= samples_.size()) kept.push_back(std::move(samples_[i]));
  }
  samples_ = std::move(kept);
  rank();
}

void Surrogate::refit() {
  std::vector<Features> points;
  std::vector<float> values;
  // Of too many, the fastest and an even spread of the others.
  const std::size_t count = std::min(order_.size(), max_fitted);
  const std::size_t head = count / 2;
  for (std::size_t i = 0; i < count; ++i) {
    const Sample& sample =
        samples_[order_[i < head ? i : head + (i - head) * (order_.size() - head) / (count - head)]];
    points.push_back(sample.place.features);
    values.push_back(sample.score - trust_ * sample.place.guess);
  }
  process_ = Process(Process::fit(process_.covariance(), usual_, points, values));
  modelled_ = 0;
  ++generation_;
  next_fit_ = static_cast<std::size_t>(fit_growth * static_cast<double>(order_.size()));
}

void Surrogate::solve() {
  const auto whiten = [&](const auto& value_of) {
    std::vector<std::optional<float>> values(samples_.size());
    for (const std::size_t sample : order_) values[sample] = value_of(samples_[sample]);
    return process_.whiten(values);
  };
  residuals_ = whiten([](const Sample& sample) { return sample.score; });
  const std::vector<float> ones = whiten([](const Sample&) { return 1.0F; });
  const std::vector<float> guesses = whiten([](const Sample& sample) { return sample.place.guess; });

  // Generalized least squares for the level and the trust. Misleading guesses end up ignored.
  const auto centered = [&](const std::vector<float>& one, const std::vector<float>& other) {
    return dot(one, other) - dot(one, ones) * dot(other, ones) / dot(ones, ones);
  };
  trust_ = static_cast<float>(std::max(0.0, (centered(guesses, residuals_) + trust_precision) /
                                                (centered(guesses, guesses) + trust_precision)));
  level_ = (dot(residuals_, ones) - trust_ * dot(guesses, ones)) / dot(ones, ones);
  for (std::size_t i = 0; i < residuals_.size(); ++i) residuals_[i] -= level_ * ones[i] + trust_ * guesses[i];
  scale_ = std::sqrt((dot(residuals_, residuals_) + 1) / static_cast<float>(order_.size() + 1));
  coefficients_ = process_.coefficients(residuals_);
}

void Surrogate::predict(Candidate& candidate) const {
  if (candidate.generation != generation_) {
    candidate.generation = generation_;
    candidate.projection.clear();
    candidate.variance = 1;
  }
  candidate.variance -= process_.project(candidate.place.features, candidate.projection);
  candidate.mean = level_ + trust_ * candidate.place.guess + dot(residuals_, candidate.projection);
  revise(candidate);
}

void Surrogate::revise(Candidate& candidate) const {
  candidate.variance -= process_.project(candidate.place.features, candidate.projection);
  const double deviation = boldness * scale_ * std::sqrt(std::max(candidate.variance, 1e-6F));
  const double lead = (samples_[order_[0]].score - candidate.mean) / deviation;
  const double density = std::exp(-lead * lead / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  candidate.gain = deviation * (lead * std::erfc(-lead / std::numbers::sqrt2) / 2 + density);
}

float Surrogate::mean_at(const Place& place) const {
  float mean = level_ + trust_ * place.guess;
  for (std::size_t i = 0; i < coefficients_.size(); ++i)
    mean += coefficients_[i] * covariance().between(place.features, samples_[i].place.features);
  return mean;
}

std::vector<Point> Surrogate::leaders(std::size_t count) const {
  std::vector<Point> points;
  for (const std::size_t sample : order_) {
    if (points.size() == count || std::isinf(*samples_[sample].time)) break;
    points.push_back(samples_[sample].place.point);
  }
  return points;
}

}  // namespace hone::search
