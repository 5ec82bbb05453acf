#include "frontend/expressions/overlap.h"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace hone::frontend {
namespace {

/// The sums of multiples of some steps, of which each may be taken up to so many times.
class Sums {
 public:
  struct Term {
    std::int64_t step = 0;
    std::int64_t most = 0;
  };

  void add(Term term) {
    if (term.step == 0 || term.most <= 0) return;
    reach_ += term.step * term.most;
    Term* const end = terms_.data() + count_;
    Term* const place =
        std::find_if(terms_.data(), end, [&](const Term& other) { return other.step <= term.step; });
    if (place != end && place->step == term.step) {
      place->most += term.most;
      return;
    }
    std::move_backward(place, end, end + 1);
    *place = term;
    ++count_;
  }

  std::int64_t reach() const { return reach_; }
  bool may_include(std::int64_t sum) {
    tries_left_ = max_tries;
    return search(0, sum, reach_);
  }

 private:
  static constexpr int max_tries = 10'000;

  /// Where each step is larger than all that the smaller ones reach, as in an array, it has no choice to
  /// make.
  bool search(std::size_t term, std::int64_t sum, std::int64_t reach) {
    if (sum < 0 || sum > reach) return false;
    if (term == count_ || --tries_left_ < 0) return true;
    const auto [step, most] = terms_[term];
    reach -= step * most;
    for (std::int64_t times = std::min(most, sum / step); times >= 0 && sum - times * step <= reach;
         --times) {
      if (search(term + 1, sum - times * step, reach)) return true;
    }
    return false;
  }

  /// The largest step first. It has room for the dimensions of two tensors, and for the bytes of an element.
  std::array<Term, 2 * max_rank + 1> terms_;
  std::size_t count_ = 0;
  std::int64_t reach_ = 0;
  int tries_left_ = 0;
};

bool is_empty(const ArgumentData& pointer) {
  return pointer.type.kind == ArgumentKind::null ||
         (pointer.type.kind == ArgumentKind::tensor && pointer.size == 0);
}

Sums::Term dimension_of(const ArgumentData& tensor, std::size_t axis) {
  const std::int64_t most = shape_of(tensor, axis) - 1;
  return {most == 0 ? 0 : std::abs(stride_of(tensor, axis)), most};
}

}  // namespace

bool may_share_memory(const ArgumentData& first, const ArgumentData& second) {
  if (is_empty(first) || is_empty(second) || !first.footprint.overlaps(second.footprint)) return false;
  // A common byte lies so far above the first's lowest, and the rest of the way below the second's highest.
  Sums ways;
  for (const ArgumentData* tensor : {&first, &second}) {
    if (tensor->type.kind != ArgumentKind::tensor) continue;
    ways.add({1, tensor->type.item_size - 1});
    for (std::size_t axis = 0; axis < tensor->type.rank; ++axis) {
      const auto [step, most] = dimension_of(*tensor, axis);
      ways.add({step * tensor->type.item_size, most});
    }
  }
  return ways.may_include(static_cast<std::int64_t>(second.footprint.end - 1 - first.footprint.begin));
}

bool may_overlap_itself(const ArgumentData& tensor) {
  if (tensor.type.kind != ArgumentKind::tensor || tensor.size == 0 || tensor.footprint.loose_axes() == 0)
    return false;
  // Two indices first differ at some axis. From there on they may differ by any amount, up or down.
  Sums later;
  for (std::size_t axis = tensor.type.rank; axis-- > 0;) {
    const auto [step, most] = dimension_of(tensor, axis);
    if (most == 0) continue;
    Sums ways = later;
    ways.add({step, most - 1});
    if (ways.may_include(later.reach() / 2 - step)) return true;
    later.add({step, 2 * most});
  }
  return false;
}

}  // namespace hone::frontend
