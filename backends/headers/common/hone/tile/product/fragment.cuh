// A tile of floats in the workers' registers, laid out as the cores that multiply it need.
#pragma once

#include <hone/tile/tiled.cuh>

// A GPU keeps an array in registers only if its loops are unrolled. For the CPU that would only slow the
// compile.
#ifdef HONE_CUDA
#define HONE_TILE_UNROLL _Pragma("unroll")
#else
#define HONE_TILE_UNROLL _Pragma("nounroll")
#endif

namespace hone {

/// What multiplies tiles: any device's arithmetic, `mma.sync` from Ampere on, or Hopper's `wgmma`.
enum class Cores { plain, mma, wgmma };

/// The rows go to the warps in turn, 16 to each or with plain cores 32. Each such round is a *band*.
template <Cores By>
constexpr int warp_rows = By == Cores::plain ? 32 : 16;

/// One thread's share of `Rows` by `Columns`. With plain cores it has one row of each band. With tensor cores
/// it has two, eight apart, and of each eight columns two.
template <Cores By, int Rows, int Columns>
struct Fragment : Values<float, Rows * Columns / workers> {
  static constexpr int band_rows = workers / 32 * warp_rows<By>, bands = Rows / band_rows;
  static constexpr int in_band = band_rows * Columns / workers;
  static constexpr int thread_rows = By == Cores::plain ? bands : 2 * bands;
  static_assert(Rows % band_rows == 0 && Columns % 8 == 0,
                "a Fragment has 16 rows for each warp, or 32 with plain cores, or a multiple; and a multiple "
                "of 8 columns");
  static_assert(By != Cores::wgmma || workers % 128 == 0, "wgmma takes whole groups of four warps");

  /// Which of this thread's rows value `i` is in.
  __device__ static constexpr int own_row(int i) {
    return By == Cores::plain ? i / in_band : i / in_band * 2 + i / 2 % 2;
  }
  /// Where one of this thread's rows lies in the tile.
  __device__ __forceinline__ static int row(int own) {
    if constexpr (By == Cores::plain) return own * band_rows + threadIdx.x;
    return own / 2 * band_rows + own % 2 * 8 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  }
  __device__ __forceinline__ static int column(int i) {
    return By == Cores::plain ? i % in_band : i % in_band / 4 * 8 + i % 2 + threadIdx.x % 4 * 2;
  }

  /// Calls `body(value, own_row, column)` for each of this thread's values.
  template <class Body>
  __device__ __forceinline__ void for_each(Body body) {
    HONE_TILE_UNROLL
    for (int i = 0; i < bands * in_band; ++i) body(this->items[i], own_row(i), column(i));
  }

  /// Combines the values of the threads that share a row. The whole warp calls it.
  template <class Combine>
  __device__ __forceinline__ static float across_row(float value, [[maybe_unused]] Combine combine) {
    if constexpr (By != Cores::plain) {
      value = combine(value, __shfl_xor_sync(0xffffffff, value, 1));
      value = combine(value, __shfl_xor_sync(0xffffffff, value, 2));
    }
    return value;
  }
};

/// The left side of a product, in registers. For tensor cores, `T` is f16 or bf16.
template <Cores By, class T, int Rows, int Columns>
struct Operand {
  static_assert(sizeof(T) == 2 && Columns % 16 == 0,
                "tensor cores take an Operand of f16 or bf16, in steps of 16 columns");
  using Layout = Fragment<By, Rows, Columns>;
  using Element = T;
  static constexpr int rows = Rows, columns = Columns;

  __device__ __forceinline__ void set(const Layout& values) {
#pragma unroll
    for (int i = 0; i < Layout::size; i += 2) pairs[i / 8][i / 2 % 4] = pack<T>(values[i], values[i + 1]);
  }
  /// Takes its rows from `first_row` on from a tile. The others stay as they are.
  template <int TileRows, int TileColumns>
  __device__ __forceinline__ void set(const SharedTile<T, TileRows, TileColumns>& tile, int first_row = 0) {
    static_assert(TileColumns >= Columns, "the tile has fewer columns than the hone::Operand");
#pragma unroll
    for (int i = 0; i < Layout::size; i += 2) {
      const unsigned row = Layout::row(Layout::own_row(i)) - first_row;
      if (row < TileRows)
        pairs[i / 8][i / 2 % 4] = reinterpret_cast<const uint32_t&>(tile(row, Layout::column(i)));
    }
  }

  /// Four registers for each instruction, band by band.
  uint32_t pairs[Layout::size / 8][4];
};

template <class T, int Rows, int Columns>
struct Operand<Cores::plain, T, Rows, Columns> {
  using Layout = Fragment<Cores::plain, Rows, Columns>;
  using Element = T;
  static constexpr int rows = Rows, columns = Columns;

  __device__ __forceinline__ void set(const Layout& from) { values = from; }
  template <int TileRows, int TileColumns>
  __device__ __forceinline__ void set(const SharedTile<T, TileRows, TileColumns>& tile, int first_row = 0) {
    static_assert(TileColumns >= Columns, "the tile has fewer columns than the hone::Operand");
    values.for_each([&](float& value, int own_row, int column) {
      const unsigned row = Layout::row(own_row) - first_row;
      if (row < TileRows) value = float(tile(row, column));
    });
  }

  Layout values;
};

namespace detail {

/// `multiply<Depth, IsTransposed>(sums, a, b, first_b_row, adds)`, for each kind of cores that the device
/// has. It takes `Depth` columns of `a`, and multiplies by b^T, or with `IsTransposed` by b.
template <Cores By>
struct Multiplier {
  static_assert(By != By,
                "this device lacks these cores: mma needs compute capability 8.0, and wgmma 9.0 itself");
};

}  // namespace detail
}  // namespace hone
