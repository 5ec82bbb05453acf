#pragma once

#include <hone/groups/operations.cuh>

namespace cooperative_groups {
namespace detail {

/// An exclusive scan starts from a value-initialized result, whatever the operation.
template <bool IsInclusive, class Group, class Value, class Operation>
Value scan(const Group& group, Value value, Operation& operation) {
  if constexpr (Group::is_within_warp) {
    value = scan_lanes(group, value, operation);
    if constexpr (!IsInclusive) {
      value = group.shfl_up(value, 1);
      if (group.thread_rank() == 0) value = Value{};
    }
    return value;
  } else {
    const LaneTile<32> lanes(0, 1);
    const unsigned warp = group.thread_rank() / 32;
    value = scan_lanes(lanes, value, operation);
    const Value before = group.fold(value, 0, warp, operation);
    if (warp != 0) value = operation(value, before);
    if constexpr (!IsInclusive) {
      value = lanes.shfl_up(value, 1);
      if (lanes.thread_rank() == 0) value = warp != 0 ? before : Value{};
    }
    return value;
  }
}

}  // namespace detail

template <class Group, class Value, class Operation = plus<Value>>
auto inclusive_scan(const Group& group, Value value, Operation operation = {}) {
  return detail::scan<true>(group, detail::Combined<Value, Operation>(value), operation);
}

template <class Group, class Value, class Operation = plus<Value>>
auto exclusive_scan(const Group& group, Value value, Operation operation = {}) {
  return detail::scan<false>(group, detail::Combined<Value, Operation>(value), operation);
}

}  // namespace cooperative_groups
