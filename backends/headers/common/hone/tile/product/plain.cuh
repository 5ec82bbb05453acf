// Products for every device and dtype, in float.
#pragma once

#include <hone/tile/product/fragment.cuh>

namespace hone::detail {

template <>
struct Multiplier<Cores::plain> {
  template <int Depth, bool IsTransposed, int M, int N, class Left, class Right>
  __device__ __forceinline__ static void multiply(Fragment<Cores::plain, M, N>& sums, const Left& a,
                                                  const Right& b, int first_b_row, bool adds) {
    if (!adds) sums.for_each([](float& sum, int, int) { sum = 0; });
#pragma unroll
    for (int band = 0; band < sums.bands; ++band) {
#pragma unroll 1
      for (int k = 0; k < Depth; k += 4) {
        const Values<float, 4> own = four_of(a, band, k);
        if constexpr (IsTransposed) {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            HONE_TILE_UNROLL
            for (int j = 0; j < N; j += 4) {
              const Values<float, 4> other = four_at(b, first_b_row + k + i, j);
#pragma unroll
              for (int l = 0; l < 4; ++l)
                sums[band * N + j + l] = fmaf(own[i], other[l], sums[band * N + j + l]);
            }
          }
        } else {
          HONE_TILE_UNROLL
          for (int j = 0; j < N; ++j) {
            const Values<float, 4> other = four_at(b, first_b_row + j, k);
#pragma unroll
            for (int i = 0; i < 4; ++i) sums[band * N + j] = fmaf(own[i], other[i], sums[band * N + j]);
          }
        }
      }
    }
  }

 private:
  /// Four adjacent elements, which one access loads.
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static Values<float, 4> four_at(const SharedTile<T, Rows, Columns>& tile,
                                                             int row, int column) {
    struct alignas(4 * sizeof(T)) Four {
      T at[4];
    };
    const Four four = reinterpret_cast<const Four&>(tile(row, column));
    return {{float(four.at[0]), float(four.at[1]), float(four.at[2]), float(four.at[3])}};
  }

  /// Of this thread's row.
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static Values<float, 4> four_of(const SharedTile<T, Rows, Columns>& a, int band,
                                                             int column) {
    return four_at(a, band * workers + threadIdx.x, column);
  }
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static Values<float, 4> four_of(const Operand<Cores::plain, T, Rows, Columns>& a,
                                                             int band, int column) {
    const int i = band * Columns + column;
    return {{a.values[i], a.values[i + 1], a.values[i + 2], a.values[i + 3]}};
  }
};

}  // namespace hone::detail
