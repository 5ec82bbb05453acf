#pragma once

#include <hone/groups/operations.cuh>

namespace cooperative_groups {

template <unsigned Size, class Parent, class Value, class Operation>
auto reduce(const thread_block_tile<Size, Parent>& tile, Value value, Operation operation) {
  detail::Combined<Value, Operation> result = value;
  constexpr unsigned lanes = Size < 32 ? Size : 32;
  const detail::LaneTile<lanes> within_warp(0, 1);
#pragma unroll
  for (unsigned bits = lanes / 2; bits != 0; bits /= 2)
    result = operation(result, within_warp.shfl_xor(result, bits));
  if constexpr (Size > 32) result = tile.fold(result, 0, Size / 32, operation);
  return result;
}

template <class Value, class Operation>
auto reduce(const coalesced_group& group, Value value, Operation operation) {
  const detail::Combined<Value, Operation> own = value;
  return group.shfl(detail::scan_lanes(group, own, operation), group.size() - 1);
}

template <class Group, class Result, class Value, class Operation>
void reduce_store_async(const Group& group, Result* destination, Value value, Operation operation) {
  const auto result = cooperative_groups::reduce(group, value, operation);
  if (group.thread_rank() == 0) *destination = result;
}

}  // namespace cooperative_groups
