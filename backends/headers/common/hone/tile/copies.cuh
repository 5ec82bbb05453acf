// Copies between a tensor and a tile in shared memory: by threads, or by the tensor memory accelerator.
#pragma once

#include <hone/tile/tiled.cuh>

namespace hone::detail {

/// Only the far edges of a tensor cut a tile short.
template <int Rank>
__device__ __forceinline__ void check_place(const int64_t (&at)[Rank]) {
  int64_t signs = 0;
#pragma unroll
  for (int axis = 0; axis < Rank; ++axis) signs |= at[axis];
  HONE_TILE_CHECK(signs >= 0, "a tile's place in a tensor cannot be negative");
}

#if HONE_TILE_ARCH >= 800
/// Begins a copy of `bytes` to shared memory, and fills the rest of 16 with zeros.
template <int Access>
__device__ __forceinline__ void copy_piece(unsigned to, const void* from, int bytes) {
  if constexpr (eviction<Access> == EvictionPolicy::none) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to),
                 "l"(__cvta_generic_to_global(from)), "r"(bytes)
                 : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, %3;" ::"r"(to),
                 "l"(__cvta_generic_to_global(from)), "r"(bytes), "l"(l2_policy<eviction<Access>>())
                 : "memory");
  }
}
#endif

/// Elements outside the tensor become zero. From compute capability 8.0, `block_ptr` copies by `cp.async`.
template <int Threads, class T, int Rows, int Columns, class Element, int Access, int Rank, int BoxRows>
__device__ __forceinline__ void load_by_threads(unsigned thread, SharedTile<T, Rows, Columns>& tile,
                                                const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                                const int64_t (&at)[Rank]) {
  using Part = Window<const T, Rows, Columns>;
  constexpr int in_piece = 16 / sizeof(T);
  const Part part(tensor, at);
#if HONE_TILE_ARCH >= 800
  if (indexing<Access> != Indexing::pointer && part.has_pieces()) {
    if (part.rows != Rows || part.columns != Columns) {
      Part::template each<Threads, in_piece>(thread, [&](int row, int column) {
        const int bytes = row < part.rows ? min(max(part.columns - column, 0), in_piece) * sizeof(T) : 0;
        const T* from = bytes != 0 ? part.origin + row * part.row_stride + column : part.origin;
        copy_piece<Access>(shared_address(&tile(row, column)), from, bytes);
      });
      return;
    }
    // Eight threads take a row of a panel, so each has the same swizzle in every eighth row.
    constexpr int panel = 128 / sizeof(T), at_once = Threads / 8;
    const int own_row = thread / 8, own_column = thread % 8 * in_piece;
    const T* from = part.origin + own_row * part.row_stride + own_column;
#pragma unroll
    for (int row = 0; row < Rows; row += at_once, from += at_once * part.row_stride) {
      if (Rows % at_once != 0 && row + own_row >= Rows) break;
      const unsigned to = shared_address(&tile(own_row + row % 8, own_column)) + row / 8 * 1024;
#pragma unroll
      for (int column = 0; column < Columns; column += panel)
        copy_piece<Access>(to + column / panel * Rows * 128, from + column, 16);
    }
    return;
  }
#else
  if (indexing<Access> != Indexing::pointer && part.has_pieces() && part.columns % in_piece == 0) {
    Part::template each<Threads, in_piece>(thread, [&](int row, int column) {
      uint4 piece = {};
      if (row < part.rows && column < part.columns)
        piece = load_bits<Access, 16>(part.origin + row * part.row_stride + column);
      reinterpret_cast<uint4&>(tile(row, column)) = piece;
    });
    return;
  }
#endif
  Part::template each<Threads, 1>(thread, [&](int row, int column) {
    Bits<sizeof(T)> element = 0;
    if (row < part.rows && column < part.columns)
      element =
          load_bits<Access, sizeof(T)>(part.origin + row * part.row_stride + column * part.column_stride);
    reinterpret_cast<Bits<sizeof(T)>&>(tile(row, column)) = element;
  });
}

template <int Threads, class T, int Rows, int Columns, int Access, int Rank, int BoxRows>
__device__ __forceinline__ void store_by_threads(unsigned thread, const SharedTile<T, Rows, Columns>& tile,
                                                 const Tiled<T, Access, Rank, BoxRows>& tensor,
                                                 const int64_t (&at)[Rank]) {
  using Part = Window<T, Rows, Columns>;
  constexpr int in_piece = 16 / sizeof(T);
  const Part part(tensor, at);
  if (indexing<Access> != Indexing::pointer && part.has_pieces() && part.columns % in_piece == 0) {
    Part::template each<Threads, in_piece>(thread, [&](int row, int column) {
      if (row >= part.rows || column >= part.columns) return;
      *reinterpret_cast<uint4*>(part.origin + row * part.row_stride + column) =
          reinterpret_cast<const uint4&>(tile(row, column));
    });
  } else {
    Part::template each<Threads, 1>(thread, [&](int row, int column) {
      if (row >= part.rows || column >= part.columns) return;
      part.origin[row * part.row_stride + column * part.column_stride] = tile(row, column);
    });
  }
}

#if HONE_TILE_ARCH >= 900

/// Orders this thread's own accesses to shared memory before those of TMA and wgmma.
__device__ __forceinline__ void fence_for_engines() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Operands 0 to 4 are the coordinates, innermost first.
#define HONE_TMA(before, after, ...)                                                        \
  if constexpr (Rank == 2) HONE_TMA_OF("2d", before "{%0, %1}" after, __VA_ARGS__);         \
  if constexpr (Rank == 3) HONE_TMA_OF("3d", before "{%0, %1, %2}" after, __VA_ARGS__);     \
  if constexpr (Rank == 4) HONE_TMA_OF("4d", before "{%0, %1, %2, %3}" after, __VA_ARGS__); \
  if constexpr (Rank == 5) HONE_TMA_OF("5d", before "{%0, %1, %2, %3, %4}" after, __VA_ARGS__)
#define HONE_TMA_OF(rank, rest, ...)                                                                   \
  asm volatile("cp.async.bulk.tensor." rank rest ::"r"(box[0]), "r"(box[1]), "r"(box[2]), "r"(box[3]), \
               "r"(box[4]), __VA_ARGS__                                                                \
               : "memory")

/// Calls `move(box, address)` for each box of `Count` rows of the tile, from row `first` on.
template <int Count, int BoxRows, class T, int Rows, int Columns, int Rank, class Move>
__device__ __forceinline__ void for_each_box(const SharedTile<T, Rows, Columns>& tile, int first,
                                             const int64_t (&at)[Rank], Move move) {
  static_assert(Count % BoxRows == 0, "the BoxRows of hone::Tiled must divide the rows that a block copies");
  constexpr int panel = 128 / sizeof(T);
  int box[5] = {};
#pragma unroll
  for (int axis = 0; axis < Rank - 2; ++axis) box[Rank - 1 - axis] = at[axis];
#pragma unroll
  for (int column = 0; column < Columns; column += panel) {
#pragma unroll
    for (int row = 0; row < Count; row += BoxRows) {
      box[0] = int(at[Rank - 1]) + column;
      box[1] = int(at[Rank - 2]) + first + row;
      move(box, shared_address(&tile) + (column / panel * Rows + first + row) * 128);
    }
  }
}

/// One thread calls it. With several `Blocks`, whose ranks are `Apart`, each fetches its share of the rows
/// for all of them.
template <int Blocks, int Apart, class T, int Rows, int Columns, class Element, int Access, int Rank,
          int BoxRows>
__device__ __forceinline__ void load_by_tma(unsigned barrier, unsigned rank,
                                            SharedTile<T, Rows, Columns>& tile,
                                            const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                            const int64_t (&at)[Rank]) {
  static_assert(Rows % Blocks == 0, "the cluster's blocks must divide the rows of a tile that they share");
  const uint64_t policy = l2_policy<eviction<Access>>();
  const unsigned share = rank / Apart % Blocks;
  constexpr unsigned from_first = ((1U << Blocks * Apart) - 1) / ((1U << Apart) - 1);
  const auto move = [&](const int(&box)[5], unsigned to) {
    if constexpr (Blocks == 1) {
      HONE_TMA(".shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%5], [%6, ",
               "], [%7], %8;", "r"(to), "l"(&tensor), "r"(barrier), "l"(policy));
    } else {
      HONE_TMA(
          ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster.L2::cache_hint [%5], "
          "[%6, ",
          "], [%7], %8, %9;", "r"(to), "l"(&tensor), "r"(barrier),
          "h"(uint16_t(from_first << (rank - share * Apart))), "l"(policy));
    }
  };
  for_each_box<Rows / Blocks, BoxRows>(tile, share * (Rows / Blocks), at, move);
}

/// One thread calls it. The store is a bulk group of its own.
template <class T, int Rows, int Columns, int Access, int Rank, int BoxRows>
__device__ __forceinline__ void store_by_tma(const SharedTile<T, Rows, Columns>& tile,
                                             const Tiled<T, Access, Rank, BoxRows>& tensor,
                                             const int64_t (&at)[Rank]) {
  for_each_box<Rows, BoxRows>(tile, 0, at, [&](const int(&box)[5], unsigned from) {
    HONE_TMA(".global.shared::cta.bulk_group [%5, ", "], [%6];", "l"(&tensor), "r"(from));
  });
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

#undef HONE_TMA_OF
#undef HONE_TMA
#endif

}  // namespace hone::detail
