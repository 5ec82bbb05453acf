// Loops that the config unrolls and fuses. `Loop` is the loop's place in the lists of the config.
#pragma once

#include <hone/tile/team.cuh>

namespace hone {

/// Calls `body(i)` for each `i` from 0 to below `count`.
template <int Loop, class Index, class Body>
__device__ __forceinline__ void range(Index count, Body body) {
  constexpr int factor = config::range_unroll_factors[Loop];
  if constexpr (config::static_ranges[Loop]) {
#pragma unroll
    for (Index i = 0; i < count; ++i) body(i);
  } else {
    // Written out, since the CPU's compiler unrolls only whole loops.
    Index i = 0;
    if constexpr (factor > 1) {
#pragma unroll 1
      for (; count - i >= Index(factor); i += factor) {
#pragma unroll
        for (int j = 0; j < factor; ++j) body(Index(i + j));
      }
    }
#pragma unroll 1
    for (; i < count; ++i) body(i);
  }
}

/// Calls `body(i, j)`, with `j` varying fastest. The inner loop is the one that is unrolled, unless
/// `range_flattens` makes one loop of the two.
template <int Loop, class Index, class Body>
__device__ __forceinline__ void range(Index outer, detail::Given<Index> inner, Body body) {
  if constexpr (config::range_flattens[Loop].value_or(false)) {
    if (outer <= 0 || inner <= 0) return;
    Index i = 0, j = 0;
    range<Loop>(int64_t(outer) * int64_t(inner), [&](int64_t) {
      body(Index(i), Index(j));
      if (++j == inner) j = 0, ++i;
    });
  } else {
#pragma unroll 1
    for (Index i = 0; i < outer; ++i) range<Loop>(inner, [&](Index j) { body(i, j); });
  }
}

}  // namespace hone
