// Rows and pieces of rows that threads move themselves, where no box of a tensor holds them.
#pragma once

#include <hone/tile/copies.cuh>

namespace hone {

/// The indices of an element.
template <int Rank>
struct Place {
  int64_t at[Rank];
};

/// Fills each row of `tile` from the tensor's row that begins at `place_of(row)`. What lies outside the
/// tensor reads as zero. All workers call it, and it has a barrier at both ends.
template <class T, int Rows, int Columns, class Element, int Access, int Rank, int BoxRows, class PlaceOf>
__device__ __forceinline__ void gather(SharedTile<T, Rows, Columns>& tile,
                                       const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                       PlaceOf place_of) {
  static_assert(detail::ElementCode<const T>::value == detail::ElementCode<const Element>::value,
                "a tile and its tensor have the same dtype");
  constexpr int in_piece = 16 / sizeof(T), panel = 128 / sizeof(T), at_once = workers / 8;
  sync_workers();
#pragma unroll 1
  for (int first = 0; first < Rows; first += at_once) {
    const int row = first + threadIdx.x / 8;
    if (Rows % at_once != 0 && row >= Rows) break;
    const Place<Rank> place = place_of(row);
    detail::check_place(place.at);
    const detail::Window<const T, 1, Columns> from(tensor, place.at);
    const int columns = from.rows != 0 ? from.columns : 0;
#pragma unroll
    for (int start = 0; start < Columns; start += panel) {
      const int column = start + threadIdx.x % 8 * in_piece;
      if (column >= columns) {
        reinterpret_cast<uint4&>(tile(row, column)) = {};
      } else if (from.has_pieces() && column + in_piece <= columns) {
#if HONE_TILE_ARCH >= 800
        detail::copy_piece<Access>(detail::shared_address(&tile(row, column)), from.origin + column, 16);
#else
        reinterpret_cast<uint4&>(tile(row, column)) = detail::load_bits<Access, 16>(from.origin + column);
#endif
      } else {
#pragma unroll 1
        for (int i = column; i < column + in_piece; ++i) {
          reinterpret_cast<detail::Bits<sizeof(T)>&>(tile(row, i)) =
              i < columns ? detail::load_bits<Access, sizeof(T)>(from.origin + i * from.column_stride) : 0;
        }
      }
    }
  }
#if HONE_TILE_ARCH >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
#if HONE_TILE_ARCH >= 900
  detail::fence_for_engines();
#endif
  sync_workers();
}

/// Converts four values, and stores them in a row from `at` on, but for what lies outside the tensor.
template <class T, int Access, int Rank, int BoxRows>
__device__ __forceinline__ void store(const Tiled<T, Access, Rank, BoxRows>& tensor,
                                      const detail::Given<int64_t[Rank]>& at,
                                      const Values<Wide<T>, 4>& values) {
  detail::check_place(at);
  const detail::Window<T, 1, 4> to(tensor, at);
  if (to.rows == 0) return;
  struct alignas(4 * sizeof(T)) Four {
    decltype(pack<T>(0, 0)) pairs[2];
  };
  if (to.columns == 4 && to.column_stride == 1 &&
      reinterpret_cast<uintptr_t>(to.origin) % sizeof(Four) == 0) {
    *reinterpret_cast<Four*>(to.origin) = {{pack<T>(values[0], values[1]), pack<T>(values[2], values[3])}};
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (i < to.columns) to.origin[i * to.column_stride] = T(values[i]);
  }
}

}  // namespace hone
