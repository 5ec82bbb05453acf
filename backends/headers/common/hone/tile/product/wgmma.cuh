// Products by Hopper's wgmma, which go on in the background.
#pragma once

#include <hone/tile/product/fragment.cuh>

#if HONE_TILE_ARCH == 900 && defined(__CUDA_ARCH_FEAT_SM90_ALL)
#include <hone/tile/product/wgmma_ptx.cuh>

namespace hone::detail {

template <>
struct Multiplier<Cores::wgmma> {
  template <int Depth, bool IsTransposed, int M, int N, class Left, class T, int Rows, int Columns>
  __device__ __forceinline__ static void multiply(Fragment<Cores::wgmma, M, N>& sums, const Left& a,
                                                  const SharedTile<T, Rows, Columns>& b, int first_b_row,
                                                  bool adds) {
    static_assert(N <= 256, "a product by wgmma has at most 256 columns");
    // Through a shuffle, the compiler knows that a warp has one value.
    const int group = __shfl_sync(0xffffffff, threadIdx.x / 128, 0);
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int step = 0; step < Depth * int(sizeof(T)) / 32; ++step) {
      const uint64_t right =
          IsTransposed ? describe(b, first_b_row + 16 * step, 0) : describe(b, first_b_row, 32 * step);
#pragma unroll
      for (int band = 0; band < sums.bands; ++band)
        wgmma<T, N, IsTransposed>(&sums[band * N / 2], left_of(a, group, band, step), right,
                                  adds || step > 0);
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
    pin(sums);
  }

  template <class Sums>
  __device__ __forceinline__ static void pin(Sums& sums) {
    // By index: after a loop by pointer, NVRTC may leave the array in memory.
#pragma unroll
    for (int i = 0; i < sums.size; ++i) asm volatile("" : "+f"(sums[i])::"memory");
  }

  template <int Pending>
  __device__ __forceinline__ static void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  }

 private:
  /// Describes a tile from a row that is a multiple of 8, and from `byte` of that row. The fields count 16
  /// bytes: the address, the step between panels, the step between groups of 8 rows; then the 128-byte
  /// swizzle.
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static uint64_t describe(const SharedTile<T, Rows, Columns>& tile, int row,
                                                      int byte) {
    // A cluster's blocks have their rank in the upper bits of an address.
    const uint32_t start = (shared_address(&tile) & 0x3ffff) / 16 + row * 8;
    const uint32_t low = start + (byte / 128 * Rows * 128 + byte % 128) / 16 + (Rows * 128 / 16 << 16);
    return uint64_t{1024 / 16 | 1U << 30} << 32 | low;
  }

  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static uint64_t left_of(const SharedTile<T, Rows, Columns>& a, int group,
                                                     int band, int step) {
    return describe(a, band * workers / 2 + group * 64, 32 * step);
  }
  template <class T, int Rows, int Columns>
  __device__ __forceinline__ static const auto& left_of(const Operand<Cores::wgmma, T, Rows, Columns>& a, int,
                                                        int band, int step) {
    return a.pairs[band * Columns / 16 + step];
  }
};

}  // namespace hone::detail
#endif
