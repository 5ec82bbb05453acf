// The searches that learn nothing from times.
#include "engine/search/untried.h"

namespace hone::search {
namespace {

class BlindSearch final : public Search {
 public:
  using Next = std::optional<Point> (Untried::*)();

  BlindSearch(const Problem& problem, Next next) : untried_(problem), next_(next) {}

  std::vector<Point> propose(std::size_t count) override {
    return take(untried_, count, [&] { return (untried_.*next_)(); });
  }
  void observe(const Point& point, std::optional<double> /*time*/) override { untried_.remove(point); }

 private:
  Untried untried_;
  Next next_;
};

}  // namespace
}  // namespace hone::search

std::unique_ptr<hone::Search> hone::Search::exhaustive(const Problem& problem) {
  return std::make_unique<search::BlindSearch>(problem, &search::Untried::first);
}

std::unique_ptr<hone::Search> hone::Search::random(const Problem& problem) {
  return std::make_unique<search::BlindSearch>(problem, &search::Untried::any);
}
