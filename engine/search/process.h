// A Gaussian process of unit variance, whose correlation falls exponentially with a weighted sum of
// the differences in features.
//
// It keeps the Cholesky factor L of its points' covariance, which grows by a row with each point. Values
// and correlations are used in whitened form, multiplied by the inverse of L, where a prediction is a dot
// product and a new point adds one element.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/search/features.h"

namespace hone::search {

struct Covariance {
  std::vector<float> weights;
  /// The variance of what no feature explains.
  float noise = 0;

  float between(const Features& one, const Features& other) const;
};

/// Over the length of `one`.
float dot(std::span<const float> one, std::span<const float> other);

class Process {
 public:
  explicit Process(Covariance covariance) : covariance_(std::move(covariance)) {}

  const Covariance& covariance() const { return covariance_; }
  void add(const Features& features);

  /// Extends a place's whitened correlations to the points added since. Returns the variance that those
  /// points explain there.
  float project(const Features& features, std::vector<float>& projection) const;
  /// Takes a value for each point. One that is not known yet is taken to be as predicted.
  std::vector<float> whiten(const std::vector<std::optional<float>>& values) const;
  /// The factors by which correlations with the points sum to a prediction.
  std::vector<float> coefficients(std::vector<float> whitened) const;

  /// Moves the weights and the noise towards the most probable, given `values` at the points and a
  /// log-normal prior about `usual`.
  static Covariance fit(Covariance start, const Covariance& usual, const std::vector<Features>& points,
                        const std::vector<float>& values);

 private:
  /// Of the log likelihood, by the logarithm of each weight and then of the noise.
  std::vector<float> gradient(const std::vector<float>& values) const;

  Covariance covariance_;
  std::vector<Features> points_;
  std::vector<std::vector<float>> rows_;
};

}  // namespace hone::search
