// Visits the elements of a strided view in long runs, in whichever order suits its memory.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/trial/call.h"

namespace hone::trial {

/// Evenly spaced elements.
struct Run {
  /// Bytes from the view's lowest element to the run's first.
  std::size_t offset = 0;
  std::size_t count = 0;
  /// Bytes from one element to the next.
  std::size_t step = 0;
  /// How many elements were visited before this run.
  std::size_t position = 0;
};

class Elements {
 public:
  /// Throws Unavailable if the view's size or span overflows.
  explicit Elements(const TensorSpec& spec);

  /// Bytes from the lowest element to the one whose indices are all zero.
  std::size_t origin() const { return origin_; }
  /// Bytes from the start of the lowest element to the end of the highest; 0 if there are none.
  std::size_t span() const { return span_; }
  /// An axis of stride zero counts as one element.
  std::size_t count() const { return count_; }
  /// Whether the elements form one run with no gaps.
  bool is_dense() const { return outer_.empty() && inner_.step == item_size_; }

  /// Calls `visit(run)` until it returns false; then so does this. An axis of stride zero counts as
  /// one element.
  template <class Visit>
  bool all_runs(const Visit& visit) const {
    std::vector<std::size_t> counters(outer_.size());
    for (Run run{0, inner_.count, inner_.step, 0}; run.position < count_; run.position += run.count) {
      if (!visit(static_cast<const Run&>(run))) return false;
      for (std::size_t axis = 0; axis < outer_.size(); ++axis) {
        run.offset += outer_[axis].step;
        if (++counters[axis] < outer_[axis].count) break;
        run.offset -= outer_[axis].step * outer_[axis].count;
        counters[axis] = 0;
      }
    }
    return true;
  }

  /// The same for `visit(offset, bytes)`, on stretches of adjacent elements.
  template <class Visit>
  bool all_stretches(const Visit& visit) const {
    return all_runs([&](const Run& run) {
      if (run.step == item_size_) return visit(run.offset, run.count * item_size_);
      for (std::size_t i = 0; i < run.count; ++i) {
        if (!visit(run.offset + i * run.step, item_size_)) return false;
      }
      return true;
    });
  }

  /// Calls `visit(offset, bytes)` on every stretch.
  template <class Visit>
  void for_each_stretch(const Visit& visit) const {
    all_stretches([&](std::size_t offset, std::size_t bytes) {
      visit(offset, bytes);
      return true;
    });
  }

  /// Calls `visit(offset)` on every element.
  template <class Visit>
  void for_each(const Visit& visit) const {
    all_runs([&](const Run run) {
      for (std::size_t i = 0; i < run.count; ++i) visit(run.offset + i * run.step);
      return true;
    });
  }

  /// Bytes from the lowest element to the one at `position`.
  std::size_t offset_of(std::size_t position) const;
  /// The position of an element that holds the byte at `offset`.
  std::optional<std::size_t> position_of(std::size_t offset) const;
  /// Such as "[3, 17]"; empty for a view of rank zero.
  std::string subscript(std::size_t position) const;

 private:
  struct Loop {
    std::size_t count = 0;
    std::size_t step = 0;
  };
  struct Axis {
    Loop loop;
    std::size_t number = 0;
    bool reversed = false;
  };

  std::size_t item_size_;
  std::size_t rank_;
  std::size_t count_ = 0;
  std::size_t origin_ = 0;
  std::size_t span_ = 0;
  /// Those that move through memory, by rising step.
  std::vector<Axis> axes_;
  /// The same, with axes that continue one another joined.
  Loop inner_;
  std::vector<Loop> outer_;
};

}  // namespace hone::trial
