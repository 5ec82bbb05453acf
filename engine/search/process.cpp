#include "engine/search/process.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace hone::search {
namespace {

constexpr int fit_steps = 6;
/// The standard deviation of the prior on the logarithm of each weight.
constexpr double prior_spread = 0.8;
/// Keeps the factor well within a float's precision.
constexpr float min_noise = 1e-3F;

/// Sums `term(i)` below `count` in separate lanes, which a compiler may turn into vector instructions.
template <std::size_t Lanes, class Term>
float sum(std::size_t count, const Term& term) {
  std::array<float, Lanes> lanes{};
  std::size_t i = 0;
  for (; i + Lanes <= count; i += Lanes) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < Lanes; ++lane) lanes[lane] += term(i + lane);
  }
  float total = 0;
  for (; i < count; ++i) total += term(i);
#pragma GCC unroll 16
  for (const float lane : lanes) total += lane;
  return total;
}

/// From 0 to 1. The square lets trends carry beyond the trials; the linear part allows for cliffs.
float difference(float one, float other) {
  const float distance = std::abs(one - other);
  // The lesser of it and 1, without a branch.
  const float capped = 0.5F * (distance + 1 - std::abs(distance - 1));
  return capped * (0.25F + 0.75F * capped);
}

}  // namespace

float dot(std::span<const float> one, std::span<const float> other) {
  return sum<8>(one.size(), [&](std::size_t i) { return one[i] * other[i]; });
}

float Covariance::between(const Features& one, const Features& other) const {
  return std::exp(
      -sum<4>(weights.size(), [&](std::size_t i) { return weights[i] * difference(one[i], other[i]); }));
}

void Process::add(const Features& features) {
  std::vector<float> row;
  const float explained = project(features, row);
  row.push_back(std::sqrt(std::max(1 - explained, 0.0F) + covariance_.noise));
  rows_.push_back(std::move(row));
  points_.push_back(features);
}

float Process::project(const Features& features, std::vector<float>& projection) const {
  const std::size_t known = projection.size();
  projection.resize(points_.size());
  for (std::size_t i = known; i < points_.size(); ++i)
    projection[i] = covariance_.between(features, points_[i]);
  for (std::size_t i = known; i < points_.size(); ++i)
    projection[i] = (projection[i] - dot({projection.data(), i}, rows_[i])) / rows_[i][i];
  const std::span<const float> added = std::span(projection).subspan(known);
  return dot(added, added);
}

std::vector<float> Process::whiten(const std::vector<std::optional<float>>& values) const {
  std::vector<float> whitened;
  whitened.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    whitened.push_back(values[i] ? (*values[i] - dot(whitened, rows_[i])) / rows_[i][i] : 0);
  return whitened;
}

std::vector<float> Process::coefficients(std::vector<float> whitened) const {
  for (std::size_t i = whitened.size(); i-- > 0;) {
    const float coefficient = whitened[i] /= rows_[i][i];
    for (std::size_t j = 0; j < i; ++j) whitened[j] -= coefficient * rows_[i][j];
  }
  return whitened;
}

std::vector<float> Process::gradient(const std::vector<float>& values) const {
  const std::size_t count = points_.size();
  // The mean and the scale of the values take their most likely values.
  std::vector<float> residuals = whiten({values.begin(), values.end()});
  const std::vector<float> ones = whiten(std::vector<std::optional<float>>(count, 1));
  const float mean = dot(ones, residuals) / dot(ones, ones);
  for (std::size_t i = 0; i < count; ++i) residuals[i] -= mean * ones[i];
  const float precision = static_cast<float>(count) / std::max(dot(residuals, residuals), 1e-6F);
  const std::vector<float> factors = coefficients(residuals);

  // The columns of the inverse of L, each from the diagonal down.
  std::vector<std::vector<float>> inverse(count);
  for (std::size_t j = 0; j < count; ++j) {
    inverse[j].reserve(count - j);
    inverse[j].push_back(1 / rows_[j][j]);
    for (std::size_t i = j + 1; i < count; ++i)
      inverse[j].push_back(-dot(inverse[j], std::span(rows_[i]).subspan(j)) / rows_[i][i]);
  }

  const std::size_t width = covariance_.weights.size();
  std::vector<float> slopes(width + 1);
  for (std::size_t i = 0; i < count; ++i) {
    const auto excess = [&](std::size_t j) {
      return precision * factors[i] * factors[j] - dot(inverse[i], std::span(inverse[j]).subspan(i - j));
    };
    for (std::size_t j = 0; j < i; ++j) {
      const float pull = excess(j) * covariance_.between(points_[i], points_[j]);
      for (std::size_t k = 0; k < width; ++k) slopes[k] -= pull * difference(points_[i][k], points_[j][k]);
    }
    slopes[width] += excess(i) * covariance_.noise / 2;
  }
  for (std::size_t k = 0; k < width; ++k) slopes[k] *= covariance_.weights[k];
  return slopes;
}

Covariance Process::fit(Covariance start, const Covariance& usual, const std::vector<Features>& points,
                        const std::vector<float>& values) {
  // Only the sign of each slope is used (Rprop), so no step can go far astray.
  const std::size_t width = start.weights.size();
  std::vector<float> steps(width + 1);
  for (int round = 0; round < fit_steps; ++round) {
    Process process(start);
    for (const Features& point : points) process.add(point);
    const std::vector<float> slopes = process.gradient(values);
    for (std::size_t k = 0; k <= width; ++k) {
      float& parameter = k < width ? start.weights[k] : start.noise;
      const float offset = std::log(parameter / (k < width ? usual.weights[k] : usual.noise));
      const double slope = slopes[k] - offset / (prior_spread * prior_spread);
      if (round == 0) {
        steps[k] = slope > 0 ? 0.3F : -0.3F;
      } else {
        steps[k] *= (slope > 0) == (steps[k] > 0) ? 1.1F : -0.5F;
      }
      parameter *= std::exp(steps[k]);
    }
    start.noise = std::max(start.noise, min_noise);
  }
  return start;
}

}  // namespace hone::search
