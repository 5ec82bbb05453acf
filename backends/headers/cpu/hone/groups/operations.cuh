// What reductions and scans share.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {

// `less` and `greater` give the value that wins, where the standard library's give a bool.
#define HONE_OPERATION(name, result)                            \
  template <class Value>                                        \
  struct name {                                                 \
    Value operator()(Value x, Value y) const { return result; } \
  };
HONE_OPERATION(plus, x + y)
HONE_OPERATION(less, y < x ? y : x)
HONE_OPERATION(greater, x < y ? y : x)
HONE_OPERATION(bit_and, (x & y))
HONE_OPERATION(bit_or, x | y)
HONE_OPERATION(bit_xor, x ^ y)
#undef HONE_OPERATION

namespace detail {

template <class Value, class Operation>
using Combined = __remove_cvref(decltype((*(Operation*)nullptr)(*(Value*)nullptr, *(Value*)nullptr)));

/// The inclusive scan of a group within one warp.
template <class Group, class Value, class Operation>
Value scan_lanes(const Group& group, Value value, Operation& operation) {
  for (unsigned delta = 1; delta < group.size(); delta *= 2) {
    const Value before = group.shfl_up(value, delta);
    if (group.thread_rank() >= delta) value = operation(value, before);
  }
  return value;
}

}  // namespace detail
}  // namespace cooperative_groups
