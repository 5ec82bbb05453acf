#include "engine/search/untried.h"

namespace hone::search {
namespace {

class RandomSearch final : public Search {
 public:
  explicit RandomSearch(const Problem& problem) : untried_(problem) {}

  std::vector<Point> propose(std::size_t count) override {
    return take(untried_, count, [&] { return untried_.any(); });
  }
  void observe(const Point& point, std::optional<double> /*time*/) override { untried_.remove(point); }

 private:
  Untried untried_;
};

}  // namespace
}  // namespace hone::search

std::unique_ptr<hone::Search> hone::Search::random(const Problem& problem) {
  return std::make_unique<search::RandomSearch>(problem);
}
