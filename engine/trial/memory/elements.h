// Visits the elements of a strided view in long runs, in whichever order suits its memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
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
  /// Adjacent ones.
  Elements(std::size_t count, std::uint32_t item_size)
      : Elements(TensorSpec{
            .item_size = item_size, .shape = {static_cast<std::int64_t>(count)}, .strides = {1}}) {}

  std::size_t item_size() const { return item_size_; }

  /// Bytes from the lowest element to the one whose indices are all zero.
  std::size_t origin() const { return origin_; }
  /// Bytes from the start of the lowest element to the end of the highest; 0 if there are none.
  std::size_t span() const { return span_; }
  /// An axis of stride zero counts as one element.
  std::size_t count() const { return count_; }
  /// Whether the elements form one run with no gaps.
  bool is_dense() const { return outer_.empty() && inner_.step == item_size_; }
  /// True if each axis steps over all the smaller ones, so that no two elements share a byte.
  bool are_apart() const {
    return std::ranges::all_of(outer_,
                               [&](const Loop& loop) { return loop.step >= loop.inner_reach + item_size_; });
  }

  /// Calls `visit(run)` until it returns false; then so does this. An axis of stride zero counts as
  /// one element. It takes only the elements that begin from offset `begin` on, and before `end`.
  template <class Visit>
  bool all_runs(const Visit& visit, std::size_t begin = 0, std::size_t end = SIZE_MAX) const {
    return count_ == 0 || walk(outer_.size(), {}, visit, begin, std::min(end, span_));
  }

  /// The same for `visit(offset, bytes)`, on stretches of adjacent elements.
  template <class Visit>
  bool all_stretches(const Visit& visit, std::size_t begin = 0, std::size_t end = SIZE_MAX) const {
    const auto visit_run = [&](const Run& run) {
      if (run.step == item_size_) return visit(run.offset, run.count * item_size_);
      for (std::size_t i = 0; i < run.count; ++i) {
        if (!visit(run.offset + i * run.step, item_size_)) return false;
      }
      return true;
    };
    return all_runs(visit_run, begin, end);
  }

  /// Calls `visit(offset, bytes)` on every stretch.
  template <class Visit>
  void for_each_stretch(const Visit& visit, std::size_t begin = 0, std::size_t end = SIZE_MAX) const {
    const auto go_on = [&](std::size_t offset, std::size_t bytes) {
      visit(offset, bytes);
      return true;
    };
    all_stretches(go_on, begin, end);
  }

  /// Calls `visit(offset)` on every element.
  template <class Visit>
  void for_each(const Visit& visit, std::size_t begin = 0, std::size_t end = SIZE_MAX) const {
    const auto visit_run = [&](const Run run) {
      for (std::size_t i = 0; i < run.count; ++i) visit(run.offset + i * run.step);
      return true;
    };
    all_runs(visit_run, begin, end);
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
    /// Of the loops within it: their elements, and the offset of the last.
    std::size_t inner_count = 1;
    std::size_t inner_reach = 0;
  };
  struct Axis {
    Loop loop;
    std::size_t number = 0;
    bool reversed = false;
  };

  /// Goes through the loops from `level` inwards, whose first element is that of `from`.
  template <class Visit>
  bool walk(std::size_t level, const Run& from, const Visit& visit, std::size_t begin,
            std::size_t end) const {
    const Loop& loop = level == 0 ? inner_ : outer_[level - 1];
    const auto steps_to = [&](std::size_t offset, std::size_t goal) {
      return offset >= goal ? 0 : std::min(loop.count, (goal - offset + loop.step - 1) / loop.step);
    };
    const std::size_t last = steps_to(from.offset, end);
    for (std::size_t i = steps_to(from.offset + loop.inner_reach, begin); i < last; ++i) {
      const Run run{from.offset + i * loop.step, last - i, loop.step, from.position + i * loop.inner_count};
      if (level == 0) return visit(run);
      if (!walk(level - 1, run, visit, begin, end)) return false;
    }
    return true;
  }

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
