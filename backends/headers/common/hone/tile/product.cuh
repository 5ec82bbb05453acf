// Products of tiles. `a` is a SharedTile or an Operand with the rows of `sums`, and `b` is a SharedTile.
#pragma once

#include <hone/tile/product/mma.cuh>
#include <hone/tile/product/plain.cuh>
#include <hone/tile/product/send.cuh>
#include <hone/tile/product/wgmma.cuh>

namespace hone {
namespace detail {

template <int Depth, bool IsTransposed, Cores By, int M, int N, class T, int Rows, int Columns, class Left>
__device__ __forceinline__ void product(Fragment<By, M, N>& sums, const Left& a,
                                        const SharedTile<T, Rows, Columns>& b, int first_b_row, bool adds) {
  constexpr int depth = Depth != 0 ? Depth : Left::columns;
  static_assert(Left::rows == M && is_dtype<typename Left::Element, T>,
                "`a` has the rows of `sums` and the dtype of `b`");
  static_assert(
      depth <= Left::columns && depth <= (IsTransposed ? Rows : Columns) && depth * sizeof(T) % 32 == 0,
      "a product goes along a multiple of 32 bytes, which both sides have");
  static_assert(!IsTransposed || (N <= Columns && (By == Cores::plain || sizeof(T) == 2)),
                "for `a b`, `b` has the columns of `sums`, and tensor cores take f16 and bf16");
  HONE_TILE_CHECK(first_b_row % 8 == 0 && first_b_row + (IsTransposed ? depth : N) <= Rows,
                  "a product takes rows that `b` has, from a multiple of 8");
  Multiplier<By>::template multiply<depth, IsTransposed>(sums, a, b, first_b_row, adds);
}

}  // namespace detail

/// sums = a b^T, of `b`'s rows from `first_b_row` on. It takes `Depth` columns, or else all of `a`'s.
template <int Depth = 0, class Sums, class Left, class Right>
__device__ __forceinline__ void multiply(Sums& sums, const Left& a, const Right& b, int first_b_row = 0) {
  detail::product<Depth, false>(sums, a, b, first_b_row, false);
}

/// sums += a b^T.
template <int Depth = 0, class Sums, class Left, class Right>
__device__ __forceinline__ void multiply_add(Sums& sums, const Left& a, const Right& b, int first_b_row = 0) {
  detail::product<Depth, false>(sums, a, b, first_b_row, true);
}

/// sums += a b, where `a` is an Operand.
template <class Sums, class Left, class Right>
__device__ __forceinline__ void add_weighted_rows(Sums& sums, const Left& a, const Right& b) {
  detail::product<0, true>(sums, a, b, 0, true);
}

/// Keeps the compiler from moving uses of the values across this place.
template <Cores By, int Rows, int Columns>
__device__ __forceinline__ void pin([[maybe_unused]] Fragment<By, Rows, Columns>& sums) {
  if constexpr (By == Cores::wgmma) detail::Multiplier<By>::pin(sums);
}

/// Waits for all products but the last `Pending`. Until then, wgmma may use `sums` and both sides.
template <int Pending, Cores By, int Rows, int Columns>
__device__ __forceinline__ void wait(Fragment<By, Rows, Columns>& sums) {
  if constexpr (By == Cores::wgmma) detail::Multiplier<By>::template wait<Pending>();
  pin(sums);
}

}  // namespace hone
