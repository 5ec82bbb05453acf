// Products by mma.sync, from compute capability 8.0. One instruction takes 16 rows and 8 columns along 32
// bytes.
#pragma once

#include <hone/tile/product/fragment.cuh>

#if HONE_TILE_ARCH >= 800
namespace hone::detail {

template <>
struct Multiplier<Cores::mma> {
  template <int Depth, bool IsTransposed, int M, int N, class Left, class T, int Rows, int Columns>
  __device__ __forceinline__ static void multiply(Fragment<Cores::mma, M, N>& sums, const Left& a,
                                                  const SharedTile<T, Rows, Columns>& b, int first_b_row,
                                                  bool adds) {
    static_assert(N == 8 || N % 16 == 0, "a product has 8 columns, or a multiple of 16");
    constexpr int bands = Fragment<Cores::mma, M, N>::bands;
    const int lane = threadIdx.x % 32;
    if (!adds) sums.for_each([](float& sum, int, int) { sum = 0; });
#pragma unroll
    for (int step = 0; step < Depth * int(sizeof(T)) / 32; ++step) {
      Matrices left[bands];
#pragma unroll
      for (int band = 0; band < bands; ++band) left[band] = matrices_of(a, band, step);
#pragma unroll
      for (int j = 0; j < N; j += 16) {
        // The bands share each load of b, without which shared memory could not keep up.
        const Matrices right =
            IsTransposed
                ? load<true>(b, first_b_row + 16 * step, j / 16, lane % 16, lane / 16)
                : load<false>(b, first_b_row + j, step, (lane % 8 + lane / 16 * 8) % N, lane / 8 % 2);
#pragma unroll
        for (int band = 0; band < bands; ++band) {
          float* const to = &sums[band * N / 2 + j / 2];
          mma<T>(to, left[band], right[0], right[1]);
          if constexpr (N > 8) mma<T>(to + 4, left[band], right[2], right[3]);
        }
      }
    }
  }

 private:
  /// Four of 8 rows by 16 bytes.
  using Matrices = Values<uint32_t, 4>;

  /// From 16 rows and the 32 bytes of `step`. Each lane names one row of a matrix.
  template <bool Transposes, class T, int Rows, int Columns>
  __device__ __forceinline__ static Matrices load(const SharedTile<T, Rows, Columns>& tile, int first_row,
                                                  int step, int lane_row, int lane_half) {
    const unsigned own = lane_row * 128 + (lane_half ^ lane_row % 8) * 16;
    const unsigned address =
        shared_address(&tile) + (own ^ step % 4 * 32) + (step / 4 * Rows + first_row) * 128;
    Matrices m;
#define HONE_LDMATRIX(form)                                                               \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(m[0]), "=r"(m[1]), "=r"(m[2]), "=r"(m[3])                           \
               : "r"(address)                                                             \
               : "memory")
    if constexpr (Transposes) {
      HONE_LDMATRIX(".trans");
    } else {
      HONE_LDMATRIX("");
    }
#undef HONE_LDMATRIX
    return m;
  }

  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static Matrices matrices_of(const SharedTile<T, Rows, Columns>& a, int band,
                                                         int step) {
    return load<false>(a, band * workers / 2 + threadIdx.x / 32 * 16, step, threadIdx.x % 16,
                       threadIdx.x % 32 / 16);
  }
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static Matrices matrices_of(const Operand<Cores::mma, T, Rows, Columns>& a,
                                                         int band, int step) {
    const uint32_t(&pairs)[4] = a.pairs[band * Columns / 16 + step];
    return {{pairs[0], pairs[1], pairs[2], pairs[3]}};
  }

  template <class T>
  __device__ __forceinline__ static void mma(float* d, const Matrices& a, uint32_t b0, uint32_t b1) {
#define HONE_MMA(depth, type)                                                \
  asm("mma.sync.aligned.m16n8k" depth ".row.col.f32." type "." type          \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                       \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1))
    if constexpr (is_dtype<T, __nv_bfloat16>) {
      HONE_MMA("16", "bf16");
    } else if constexpr (is_dtype<T, __half>) {
      HONE_MMA("16", "f16");
#if HONE_TILE_ARCH >= 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204
    } else if constexpr (is_dtype<T, __nv_fp8_e4m3>) {
      HONE_MMA("32", "e4m3");
    } else if constexpr (is_dtype<T, __nv_fp8_e5m2>) {
      HONE_MMA("32", "e5m2");
#endif
    } else {
      static_assert(is_dtype<T, float>,
                    "mma takes f32, f16 and bf16, and fp8 from compute capability 8.9 and CUDA 12.4");
      HONE_MMA("8", "tf32");
    }
#undef HONE_MMA
  }
};

}  // namespace hone::detail
#endif
