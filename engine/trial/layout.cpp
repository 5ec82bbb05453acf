#include "engine/trial/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace hone::trial {
namespace {

/// On each side of a region. An overrun begins in the band however far it goes, so a page will do.
constexpr std::size_t guard_size = 4096;

/// Beyond any memory, and small enough that no sum of spans overflows.
constexpr std::size_t max_span = std::size_t{1} << 48;

std::uint64_t lowest_address(const Placed& tensor) { return tensor.spec.address - tensor.elements.origin(); }

/// Each range begins at 0. An empty tensor overlaps nothing, and has a region to itself.
std::vector<Region> group_by_overlap(const std::vector<Placed>& tensors) {
  std::vector<std::size_t> order(tensors.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) {
    return std::tuple(tensors[i].elements.span() == 0, lowest_address(tensors[i]), i);
  });

  std::vector<Region> regions;
  for (const std::size_t i : order) {
    const std::uint64_t address = lowest_address(tensors[i]);
    const std::size_t span = tensors[i].elements.span();
    if (span == 0 || regions.empty() || address - regions.back().address >= regions.back().range.end) {
      regions.push_back({.address = address});
    }
    Region& region = regions.back();
    region.range.end = std::max(region.range.end, address - region.address + span);
    region.tensors.push_back(i);
  }
  return regions;
}

std::size_t distance(const Range& range, std::size_t offset) {
  if (offset < range.begin) return range.begin - offset;
  return offset < range.end ? 0 : offset - range.end + 1;
}

}  // namespace

Layout::Layout(std::vector<TensorSpec> specs) {
  for (TensorSpec& spec : specs) {
    Elements elements(spec);
    if (elements.span() > max_span) throw Unavailable(fmt::format("'{}' is too large to copy", spec.name));
    tensors.push_back({std::move(spec), std::move(elements)});
  }

  const auto is_written = [&](const Region& region) {
    return std::ranges::any_of(region.tensors, [&](std::size_t i) { return tensors[i].spec.written; });
  };
  regions = group_by_overlap(tensors);
  std::ranges::sort(regions, {},
                    [&](const Region& region) { return std::pair(!is_written(region), region.tensors[0]); });

  for (Region& region : regions) {
    const std::size_t begin = size + guard_size + region.address % alignment;
    region.range = {begin, begin + region.range.size()};
    size = (region.range.end + guard_size + alignment - 1) / alignment * alignment;
    if (is_written(region)) written_size = size;
    for (const std::size_t i : region.tensors) {
      Placed& tensor = tensors[i];
      const std::size_t lowest = begin + (lowest_address(tensor) - region.address);
      tensor.span = {lowest, lowest + tensor.elements.span()};
      tensor.origin = lowest + tensor.elements.origin();
    }
  }
}

bool Layout::is_guard(std::size_t offset) const {
  return std::ranges::none_of(regions, [&](const Region& region) { return region.range.contains(offset); });
}

std::string Layout::describe_stray_write(std::size_t offset) const {
  for (const Placed& tensor : tensors) {
    if (tensor.spec.written || !tensor.span.contains(offset)) continue;
    if (const auto position = tensor.elements.position_of(offset - tensor.span.begin)) {
      return fmt::format("it changed {0}{1}, though '{0}' is read-only", tensor.spec.name,
                         tensor.elements.subscript(*position));
    }
  }
  const Placed& nearest = *std::ranges::min_element(
      tensors, {}, [&](const Placed& tensor) { return distance(tensor.span, offset); });
  const char* place = nearest.span.contains(offset) ? "between the elements"
                      : offset < nearest.span.begin ? "before the start"
                                                    : "past the end";
  return fmt::format("it left memory {} of '{}' other than it should be", place, nearest.spec.name);
}

}  // namespace hone::trial
