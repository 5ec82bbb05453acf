// products.cuh on Hopper's tensor cores. Four warps multiply together, so `num_warps` is a multiple of 4.
// A thread has two rows, eight apart, and of each eight columns two.
#pragma once

#include "wgmma_ptx.cuh"

#define UNROLL _Pragma("unroll")

static_assert(hone::workers % 128 == 0, "wgmma takes whole groups of four warps");

constexpr int warp_rows = 16, thread_rows = 2;

template <int N>
struct Fragment : hone::Values<float, N / 2> {};

/// The values of a Fragment<K>, two to a register, and four registers to an instruction.
template <class T, int K>
struct Operand {
  uint32_t pairs[K / 16][4];
};

/// Of value `i` of a Fragment: which of the thread's rows it is in, and its place among the warp's.
__device__ constexpr int own_row_of(int i) { return i / 2 % 2; }
__device__ __forceinline__ int row_of(int i) { return threadIdx.x % 32 / 4 + 8 * own_row_of(i); }
__device__ __forceinline__ int column_of(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

/// Combines the values of the four threads that share a row.
template <class Combine>
__device__ __forceinline__ float across_row(float value, Combine combine) {
  value = combine(value, __shfl_xor_sync(0xffffffff, value, 1));
  return combine(value, __shfl_xor_sync(0xffffffff, value, 2));
}

/// Keeps the compiler from moving uses of the values across this place.
template <int N>
__device__ __forceinline__ void pin(Fragment<N>& sums) {
  // By index: after a loop by pointer, NVRTC may leave the array in memory.
#pragma unroll
  for (int i = 0; i < sums.size; ++i) asm volatile("" : "+f"(sums[i])::"memory");
}

template <int Pending, int N>
__device__ __forceinline__ void wait(Fragment<N>& sums) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
  pin(sums);
}

/// Makes one product of the `Steps` instructions that `issue(step)` gives.
template <int Steps, int N, class Issue>
__device__ __forceinline__ void as_one(Fragment<N>& sums, Issue issue) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int step = 0; step < Steps; ++step) issue(step);
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  pin(sums);
}

/// Describes a tile from a row that is a multiple of 8, and from `byte` of that row. The fields count 16
/// bytes: the address, the step between panels, the step between groups of 8 rows; then the 128-byte swizzle.
template <class T, int Rows, int Columns>
__device__ __forceinline__ uint64_t describe(const hone::SharedTile<T, Rows, Columns>& tile, int row,
                                             int byte) {
  // A cluster's blocks have their rank in the upper bits of an address.
  const uint32_t start = (__cvta_generic_to_shared(&tile) & 0x3ffff) / 16 + row * 8;
  const uint32_t low = start + (byte / 128 * Rows * 128 + byte % 128) / 16 + (Rows * 128 / 16 << 16);
  return uint64_t{1024 / 16 | 1U << 30} << 32 | low;
}

/// Without `adds`, sums = a b^T.
template <int N, class T, int M, int Rows, int K>
__device__ __forceinline__ void multiply_add(Fragment<N>& sums, const hone::SharedTile<T, M, K>& a,
                                             const hone::SharedTile<T, Rows, K>& b, int first_b_row,
                                             bool adds = true) {
  // Through a shuffle, the compiler knows that a warp has one value.
  const int first_a_row = __shfl_sync(0xffffffff, threadIdx.x / 128, 0) * 64;
  as_one<K * sizeof(T) / 32>(sums, [&](int step) {
    wgmma<T, N>(sums.items, describe(a, first_a_row, 32 * step), describe(b, first_b_row, 32 * step),
                adds || step > 0);
  });
}

template <int N, class T, int K>
__device__ __forceinline__ void multiply(Fragment<N>& sums, const Operand<T, K>& a,
                                         const hone::SharedTile<T, N, K>& b) {
  as_one<K / 16>(sums, [&](int step) {
    wgmma<T, N, false>(sums.items, a.pairs[step], describe(b, 0, 32 * step), step > 0);
  });
}

template <int N, class T, int K>
__device__ __forceinline__ void multiply_add(Fragment<N>& sums, const Operand<T, K>& a,
                                             const hone::SharedTile<T, K, N>& b) {
  as_one<K / 16>(
      sums, [&](int step) { wgmma<T, N, true>(sums.items, a.pairs[step], describe(b, 16 * step, 0), true); });
}

/// Takes this warp's rows from a tile, where they begin at `first_row`.
template <class T, int K, int Rows>
__device__ __forceinline__ void set(Operand<T, K>& a, const hone::SharedTile<T, Rows, K>& tile,
                                    int first_row) {
#pragma unroll
  for (int i = 0; i < K / 2; i += 2)
    a.pairs[i / 8][i / 2 % 4] = reinterpret_cast<const uint32_t&>(tile(first_row + row_of(i), column_of(i)));
}

template <class T, int K>
__device__ __forceinline__ void set(Operand<T, K>& a, const Fragment<K>& values) {
#pragma unroll
  for (int i = 0; i < K / 2; i += 2) a.pairs[i / 8][i / 2 % 4] = hone::pack<T>(values[i], values[i + 1]);
}
