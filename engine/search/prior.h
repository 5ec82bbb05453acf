// What is believed of a space before any trial: that powers of two are a little faster, and that points
// rank as they did for other sizes and devices.
#pragma once

#include "engine/search/surrogate.h"

namespace hone::search {

class Prior {
 public:
  Prior(const Search::Problem& problem, const Untried& untried);

  Place place(Point point) const;
  const Covariance& covariance() const { return covariance_; }
  /// The fastest points of the related rankings, which may be ruled out here.
  const std::vector<Point>& favourites() const { return favourites_; }

 private:
  Encoder encoder_;
  Covariance covariance_;
  /// One for each related ranking, the nearest first.
  std::vector<Surrogate> models_;
  std::vector<Point> favourites_;
};

}  // namespace hone::search
