// Products of tiles, by Hopper's tensor cores if WGMMA is true, and else by plain arithmetic.
//
// Each warp has `warp_rows` rows of a result, and each of its threads a Fragment of those. A product may go
// on in the background, until `wait<N>`, which waits for all but the last N:
//
//   multiply_add(sums, a, b, first_b_row)   sums += a b^T, of two tiles in shared memory
//   multiply(sums, a, b)                    sums  = a b^T, where a is an Operand, in registers
//   multiply_add(sums, a, b)                sums += a b,   where a is an Operand
#pragma once

#include <hone/tile.cuh>
#include <type_traits>

#if WGMMA
#include "wgmma.cuh"
#else
#include "portable.cuh"
#endif

/// What `feed.release` is told of a stage that only products have read.
constexpr bool products_use_threads = !WGMMA;

/// The first row of this warp, within its block's.
__device__ __forceinline__ int warp_row() { return threadIdx.x / 32 * warp_rows; }

/// What a warp's results leave through: 128 bytes of each of its rows.
template <class T>
using Panel = hone::SharedTile<T, warp_rows, 128 / sizeof(T)>;

/// Sends a warp's results, whose first element belongs `at` that place.
template <class T, int N, int Rank, class Outbox>
__device__ __forceinline__ void send(Outbox& outbox, const Fragment<N>& sums, const int64_t (&at)[Rank]) {
  constexpr int columns = Panel<T>::columns, in_panel = Fragment<columns>::size;
  static_assert(N % columns == 0, "a tile of the result is a multiple of 128 bytes wide");
  int64_t place[Rank];
#pragma unroll
  for (int axis = 0; axis < Rank; ++axis) place[axis] = at[axis];
  UNROLL
  for (int first = 0; first < sums.size; first += in_panel, place[Rank - 1] += columns) {
    outbox.send(place, [&](Panel<T>& panel) {
      UNROLL
      for (int i = 0; i < in_panel; i += 2) {
        const auto pair = hone::pack<T>(sums[first + i], sums[first + i + 1]);
        reinterpret_cast<decltype(hone::pack<T>(0, 0))&>(panel(row_of(i), column_of(i))) = pair;
      }
    });
  }
}
