#include "engine/search/prior.h"

namespace hone::search {
namespace {

constexpr double usual_noise = 0.01;
/// In units of a score, where the fastest and the slowest of 50 trials are about 2.5 apart.
constexpr double oddity_penalty = 0.25;
/// How much of a difference in score is expected to carry over from a related ranking.
constexpr double carry_over = 0.5;
constexpr std::size_t max_rankings = 3;
/// Of a longer ranking, only an even spread of the slower points is modelled.
constexpr std::size_t max_ranked = 256;
constexpr std::size_t favourites_per_ranking = 32;

}  // namespace

Prior::Prior(const Search::Problem& problem, const Untried& untried)
    : encoder_(problem.dimensions), covariance_{encoder_.usual_weights(), static_cast<float>(usual_noise)} {
  for (std::vector<Point> ranking : problem.related) {
    std::erase_if(ranking, [&](const Point& point) { return !untried.is_on_grid(point); });
    if (ranking.empty() || models_.size() == max_rankings) continue;
    Surrogate& model = models_.emplace_back(covariance_);
    const std::size_t stride = 1 + ranking.size() / (max_ranked / 2 + 1);
    for (std::size_t i = 0; i < ranking.size(); i += i < max_ranked / 2 ? 1 : stride) {
      // A ranking has no times. These stand in for them, and rise evenly to thrice the best.
      const double time = 1 + 2 * static_cast<double>(i) / static_cast<double>(ranking.size());
      model.observe({ranking[i], encoder_.encode(ranking[i])}, time);
      if (i < favourites_per_ranking) favourites_.push_back(ranking[i]);
    }
    model.update();
  }
}

Place Prior::place(Point point) const {
  Place place{std::move(point)};
  place.features = encoder_.encode(place.point);
  // Each ranking counts half as much as the one before.
  double sum = 0;
  double total = 0;
  double weight = 1;
  for (const Surrogate& model : models_) {
    sum += weight * model.mean_at(place);
    total += weight;
    weight /= 2;
  }
  place.guess = static_cast<float>(oddity_penalty * encoder_.oddities(place.point) +
                                   (models_.empty() ? 0 : carry_over * sum / total));
  return place;
}

}  // namespace hone::search
