#include "engine/tune/tuner.h"

#include "engine/tune/builder.h"

namespace hone::tune {
namespace {

/// The finals go on past their first rounds for this long at most.
constexpr double final_seconds = 0.2;

}  // namespace

std::vector<Trial> tune(const Space& space, Bench& bench) {
  Builder builder(bench);
  Point point(space.sizes.size());
  while (space.seek(point)) {
    builder.submit(point);
    if (!space.advance(point, point.size())) break;
  }
  Ranking ranking(bench);
  while (builder.pending() > 0) {
    Builder::Built built = builder.take();
    if (built.result.ok()) built.result = bench.check(built.point);
    if (built.result.ok()) {
      ranking.add(built.point);
    } else {
      ranking.add_failure(built.point, std::move(built.result));
    }
  }
  return ranking.finish(final_seconds);
}

}  // namespace hone::tune
