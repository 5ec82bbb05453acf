#include "engine/launch_tuning/unsized_pointers.h"

#include <algorithm>

namespace hone::detail {
namespace {

using backend::AddressRange;
using trial::TensorSpec;

AddressRange span_of(const TensorSpec& tensor) {
  AddressRange span{tensor.address, tensor.address + tensor.item_size};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    if (tensor.shape[axis] == 0) return {tensor.address, tensor.address};
    const std::int64_t bytes = (tensor.shape[axis] - 1) * tensor.strides[axis] * tensor.item_size;
    (bytes < 0 ? span.begin : span.end) += bytes;
  }
  return span;
}

void set_count(TensorSpec& tensor, std::uint64_t count) {
  tensor.shape = {static_cast<std::int64_t>(count)};
  tensor.strides = {1};
}

void add_foreign(std::vector<TensorSpec>& rest, AddressRange range) {
  if (range.begin >= range.end) return;
  set_count(rest.emplace_back(TensorSpec{.name = "memory beside its arguments",
                                         .address = range.begin,
                                         .dtype = DType::i8,
                                         .item_size = 1,
                                         .is_unsized = true}),
            range.size());
}

/// Fills the gap from `begin` up to an argument.
void add_below(std::vector<TensorSpec>& rest, std::uint64_t begin, const TensorSpec& argument) {
  const std::uint64_t end = span_of(argument).begin;
  const std::uint64_t count = argument.is_unsized ? (end - begin) / argument.item_size : 0;
  add_foreign(rest, {begin, end - count * argument.item_size});
  if (count == 0) return;
  TensorSpec& below = rest.emplace_back(argument);
  below.name = fmt::format("({} - {})", argument.name, count);
  below.address -= count * argument.item_size;
  set_count(below, count);
}

/// The arguments are those within it, sorted by their lowest bytes.
void cut(std::vector<TensorSpec>& rest, const AddressRange& allocation,
         const std::vector<TensorSpec*>& arguments) {
  std::uint64_t covered = allocation.begin;
  for (TensorSpec* argument : arguments) {
    if (argument->is_unsized) {
      const auto next = std::ranges::upper_bound(
          arguments, argument->address, {}, [](const TensorSpec* other) { return span_of(*other).begin; });
      const std::uint64_t limit = next != arguments.end() ? span_of(**next).begin : allocation.end;
      // An empty tensor would lose its place among the others.
      const std::uint64_t end =
          std::min(std::max(limit, argument->address + argument->item_size), allocation.end);
      set_count(*argument, (end - argument->address) / argument->item_size);
    }
    const AddressRange span = span_of(*argument);
    if (covered < span.begin) add_below(rest, covered, *argument);
    covered = std::max(covered, span.end);
  }
  add_foreign(rest, {covered, allocation.end});
}

}  // namespace

std::optional<AddressRange> allocation_of(backend::Device& device, const ArgumentData& pointer) {
  const AddressRange noted{pointer.footprint.begin, pointer.footprint.end};
  return noted.size() > 1 ? noted : device.allocation_around(pointer.bits, max_allocation_bytes);
}

void note_allocations(backend::Device& device, std::span<ArgumentData> arguments) {
  for (ArgumentData& argument : arguments) {
    const auto allocation = is_unsized(argument) ? allocation_of(device, argument) : std::nullopt;
    if (allocation) argument.footprint = {argument.footprint.traits, allocation->begin, allocation->end};
  }
}

void cut_allocations(std::vector<TensorSpec>& tensors, std::vector<AddressRange> allocations) {
  std::ranges::sort(allocations);
  allocations.erase(std::ranges::unique(allocations).begin(), allocations.end());
  std::vector<TensorSpec> rest;
  for (const AddressRange& allocation : allocations) {
    std::vector<TensorSpec*> within;
    for (TensorSpec& tensor : tensors) {
      const AddressRange span = span_of(tensor);
      if (span.size() != 0 && allocation.begin <= span.begin && span.begin < allocation.end)
        within.push_back(&tensor);
    }
    std::ranges::sort(within, {},
                      [](const TensorSpec* tensor) { return std::pair(span_of(*tensor).begin, tensor); });
    cut(rest, allocation, within);
  }
  tensors.insert(tensors.end(), rest.begin(), rest.end());
}

}  // namespace hone::detail
