#include "engine/search/untried.h"

namespace hone::search {
namespace {

class ExhaustiveSearch final : public Search {
 public:
  explicit ExhaustiveSearch(const Problem& problem) : untried_(problem) {}

  std::vector<Point> propose(std::size_t count) override {
    return take(untried_, count, [&] { return untried_.first(); });
  }
  void observe(const Point& point, std::optional<double> /*time*/) override { untried_.remove(point); }

 private:
  Untried untried_;
};

}  // namespace
}  // namespace hone::search

std::unique_ptr<hone::Search> hone::Search::exhaustive(const Problem& problem) {
  return std::make_unique<search::ExhaustiveSearch>(problem);
}
