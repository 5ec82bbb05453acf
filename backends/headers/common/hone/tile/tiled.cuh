// A tensor as a kernel parameter, and a tile of it in shared memory.
#pragma once

#include <hone/tile/access.cuh>

#ifdef HONE_CUDA
#define HONE_TILE_ALIGN(bytes) alignas(bytes)
#else
#define HONE_TILE_ALIGN(bytes) alignas(16)
#endif

namespace hone {

/// Declare the parameter `const __grid_constant__`, and pass a tensor of `Rank` dimensions. hone fills in the
/// rest, and the TMA descriptor if `indexing[Access]` asks for one. TMA moves `BoxRows` rows at a time.
/// backends/tiled.h has the host's side of this layout.
template <class T, int Access, int Rank = 2, int BoxRows = 64>
struct HONE_TILE_ALIGN(64) Tiled {
  static_assert(Rank >= 2 && Rank <= 5, "hone::Tiled has 2 to 5 dimensions");
  static_assert(BoxRows % 8 == 0 && BoxRows > 0 && BoxRows <= 256, "BoxRows is a multiple of 8, at most 256");
  static_assert((detail::ElementCode<T>::value & 0xff) != 0, "hone::Tiled holds a dtype");

  unsigned char descriptor[128];
  T* data;
  int64_t shape[5];
  /// In elements.
  int64_t strides[5];
  int64_t unused[5];
};

/// A tile in shared memory. On a GPU it is cut into panels that are 128 bytes wide, one after another, each
/// with the 128-byte swizzle of TMA and wgmma. So neither a row nor a column of 16-byte pieces shares a bank.
template <class T, int Rows, int Columns>
struct HONE_TILE_ALIGN(1024) SharedTile {
  static_assert(Rows % 8 == 0 && Columns * sizeof(T) % 128 == 0,
                "a SharedTile has a multiple of 8 rows, of a multiple of 128 bytes");
  using Element = T;
  static constexpr int rows = Rows, columns = Columns, panel_columns = 128 / sizeof(T);

  /// Elements are adjacent within each aligned 16 bytes of a row.
  __device__ __forceinline__ T& operator()(unsigned row, unsigned column) {
    return reinterpret_cast<T*>(bytes)[place(row, column)];
  }
  __device__ __forceinline__ const T& operator()(unsigned row, unsigned column) const {
    return reinterpret_cast<const T*>(bytes)[place(row, column)];
  }

  unsigned char bytes[Rows * Columns * sizeof(T)];

 private:
  __device__ __forceinline__ static unsigned place(unsigned row, unsigned column) {
#ifdef HONE_CUDA
    return (column / panel_columns * Rows + row) * panel_columns +
           (column % panel_columns ^ row % 8 * (panel_columns / 8));
#else
    return row * Columns + column;
#endif
  }
};

/// Has TMA fetch the tensors' descriptors now, which spares their first copies that wait.
template <class... T, int... Access, int... Rank, int... BoxRows>
__device__ __forceinline__ void prefetch([[maybe_unused]] const Tiled<T, Access, Rank, BoxRows>&... tensors) {
#if HONE_TILE_ARCH >= 900
  const auto fetch = [](const void* descriptor) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(descriptor));
  };
  if (threadIdx.x == 0)
    ((detail::indexing<Access> == Indexing::tensor_descriptor ? fetch(&tensors) : void()), ...);
#endif
}

namespace detail {

/// The element's dtype and constness with the size of the whole, which no number has.
template <class T, int Access, int Rank, int BoxRows>
struct ParameterCode<Tiled<T, Access, Rank, BoxRows>> {
  static constexpr uint64_t value =
      (ElementCode<T>::value & 0x3ff) | LayoutCode<Tiled<T, Access, Rank, BoxRows>>::value;
};

/// The part of a tensor that a tile at some place covers.
template <class T, int Rows, int Columns>
struct Window {
  template <class Element, int Access, int Rank, int BoxRows>
  __device__ __forceinline__ Window(const Tiled<Element, Access, Rank, BoxRows>& tensor,
                                    const int64_t (&at)[Rank])
      : origin(tensor.data),
        row_stride(tensor.strides[Rank - 2]),
        column_stride(tensor.strides[Rank - 1]),
        rows(min(max(tensor.shape[Rank - 2] - at[Rank - 2], int64_t{0}), int64_t{Rows})),
        columns(min(max(tensor.shape[Rank - 1] - at[Rank - 1], int64_t{0}), int64_t{Columns})) {
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) origin += at[axis] * tensor.strides[axis];
#pragma unroll
    for (int axis = 0; axis < Rank - 2; ++axis) rows = at[axis] < tensor.shape[axis] ? rows : 0;
    // TMA would fault by itself. It moves no single rows.
    if constexpr (HONE_TILE_ARCH == 0 && Rows > 1 && config::indexing[Access] == Indexing::tensor_descriptor)
      HONE_TILE_CHECK(at[Rank - 1] * sizeof(T) % 16 == 0,
                      "for tensor_descriptor, a tile's first column is a multiple of 16 bytes");
  }

  __device__ __forceinline__ bool has_pieces() const {
    return column_stride == 1 && (reinterpret_cast<uintptr_t>(origin) | row_stride * sizeof(T)) % 16 == 0;
  }

  /// Shares out the tile among `Threads`, in steps of `Step` elements: `move(row, column)`.
  template <int Threads, int Step, class Move>
  __device__ __forceinline__ static void each(unsigned thread, Move move) {
    constexpr int in_row = Columns / Step, steps = Rows * in_row;
#pragma unroll(Step == 1 ? 1 : 4)
    for (int first = 0; first < steps; first += Threads) {
      const unsigned step = first + thread;
      if (steps % Threads == 0 || step < steps) move(int(step / in_row), int(step % in_row * Step));
    }
  }

  T* origin;
  int64_t row_stride, column_stride;
  int rows, columns;
};

}  // namespace detail
}  // namespace hone

#undef HONE_TILE_ALIGN
