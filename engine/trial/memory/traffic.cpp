#include "engine/trial/memory/traffic.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/trial/memory/elements.h"

namespace hone::trial {
namespace {

/// A tensor's elements, and the addresses that they span.
struct View {
  Elements elements;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Marks the bytes, a window at a time.
std::uint64_t count_marked(std::span<const View> views, std::uint64_t end) {
  constexpr std::uint64_t window = 1 << 18;
  std::vector<std::uint64_t> words(window / 64);
  std::uint64_t count = 0;
  for (std::uint64_t low = views[0].begin; low < end; low += window) {
    const std::uint64_t high = low + window;
    for (const auto& [elements, begin, last] : views) {
      if (begin >= high || last <= low) continue;
      const auto mark = [&, base = begin](std::size_t offset, std::size_t bytes) {
        const std::uint64_t stop = std::min(base + offset + bytes, high) - low;
        for (std::uint64_t at = std::max(base + offset, low) - low; at < stop;) {
          const std::uint64_t bits = std::min(64 - at % 64, stop - at);
          words[at / 64] |= ~std::uint64_t{0} >> (64 - bits) << at % 64;
          at += bits;
        }
      };
      // An element that begins before the window may end in it.
      const std::uint64_t first = begin + elements.item_size() - 1;
      elements.for_each_stretch(mark, low - std::min(low, first), high - begin);
    }
    for (std::uint64_t& word : words) count += word != 0 ? std::popcount(std::exchange(word, 0)) : 0;
  }
  return count;
}

/// The bytes that belong to any of them.
std::uint64_t distinct_bytes(std::vector<View> views) {
  std::ranges::sort(views, {}, &View::begin);
  std::uint64_t count = 0;
  for (auto first = views.begin(); first != views.end();) {
    std::uint64_t end = first->end;
    auto next = first + 1;
    for (; next != views.end() && next->begin < end; ++next) end = std::max(end, next->end);
    const std::span<const View> group(first, next);
    if (std::ranges::all_of(group, &Elements::is_dense, &View::elements)) {
      count += end - first->begin;
    } else if (group.size() == 1 && first->elements.are_apart()) {
      count += first->elements.count() * first->elements.item_size();
    } else {
      count += count_marked(group, end);
    }
    first = next;
  }
  return count;
}

}  // namespace

std::optional<Traffic> traffic_of(std::span<const TensorSpec> tensors) {
  Traffic traffic;
  std::vector<View> read, written;
  for (const TensorSpec& tensor : tensors) {
    if (tensor.is_unsized) return std::nullopt;
    const Elements elements(tensor);
    if (!tensor.variable.empty() || elements.count() == 0) continue;
    const std::uint64_t begin = tensor.address - elements.origin();
    const View view{elements, begin, begin + elements.span()};
    if (!tensor.output) read.push_back(view);
    if (tensor.written) written.push_back(view);
    if (tensor.written && !tensor.output) traffic.in_place.push_back(tensor.name);
  }
  traffic.read = distinct_bytes(std::move(read));
  traffic.written = distinct_bytes(std::move(written));
  return traffic;
}

}  // namespace hone::trial
