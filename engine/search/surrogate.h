// Predicts how a point would rank among those tried.
//
// It models a score, not the time: a blend of the logarithm of the rank and the speed. Both spend the model
// on the differences among the fastest, are blind to how slow the slowest are, and give failures a place,
// which is last. The rank tells near ties apart, and the speed tells which steps were large.
#pragma once

#include <vector>

#include "engine/search/process.h"
#include "engine/search/untried.h"

namespace hone::search {

/// A point as the model sees it.
struct Place {
  Point point;
  Features features;
  /// Its score as guessed before any trial. The trials decide how far such guesses are believed.
  float guess = 0;
};

/// A place and the work done so far on its prediction, so that a later one costs only the new trials.
struct Candidate {
  Place place;
  std::vector<float> projection;
  /// Which of the surrogate's processes the projection is for.
  int generation = 0;
  float variance = 1;
  /// The predicted score; lower is faster.
  float mean = 0;
  /// The expected improvement on the best score.
  double gain = 0;
};

class Surrogate {
 public:
  explicit Surrogate(const Covariance& usual) : usual_(usual), process_(usual) {}

  /// Notes a point that is under way: less is then to be gained near it.
  void expect(const Place& place);
  /// The time is positive. A failure's is infinite.
  void observe(const Place& place, double time);
  /// Takes in what was observed. Needs an observation.
  void update();

  /// Sets its mean, as of the last update, and its gain.
  void predict(Candidate& candidate) const;
  /// Sets its gain again after `expect`.
  void revise(Candidate& candidate) const;
  /// The mean alone, which costs far less. Nothing may have been added since the last update.
  float mean_at(const Place& place) const;

  /// The fastest that did not fail, as of the last update.
  std::vector<Point> leaders(std::size_t count) const;
  const Covariance& covariance() const { return process_.covariance(); }

 private:
  struct Sample {
    Place place;
    /// None while it is under way.
    std::optional<double> time;
    float score = 0;
  };

  void rank();
  void forget();
  void refit();
  void solve();

  Covariance usual_;
  Process process_;
  int generation_ = 0;
  /// The oldest first. The process holds those before `modelled_`.
  std::vector<Sample> samples_;
  std::size_t modelled_ = 0;
  /// The samples that have ended, the fastest first.
  std::vector<std::size_t> order_;
  std::size_t next_fit_ = 0;

  /// A score is `level_ + trust_ * guess`, plus `scale_` times the process.
  float level_ = 0;
  float trust_ = 1;
  float scale_ = 1;
  std::vector<float> residuals_;
  std::vector<float> coefficients_;
};

}  // namespace hone::search
