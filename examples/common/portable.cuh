// products.cuh for every device and dtype: a thread has one row, and computes in float.
#pragma once

// A GPU keeps an array in registers only if its loops are unrolled. For the CPU that would only slow the
// compile.
#ifdef HONE_CUDA
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif

constexpr int warp_rows = 32, thread_rows = 1;

template <int N>
using Fragment = hone::Values<float, N>;
template <class T, int K>
struct Operand : hone::Values<float, K> {};

/// Of value `i` of a Fragment: which of the thread's rows it is in, and its place among the warp's.
__device__ constexpr int own_row_of(int /*i*/) { return 0; }
__device__ __forceinline__ int row_of(int /*i*/) { return threadIdx.x % 32; }
__device__ __forceinline__ int column_of(int i) { return i; }

template <class Combine>
__device__ __forceinline__ float across_row(float value, Combine /*combine*/) {
  return value;
}

template <class Sums>
__device__ __forceinline__ void pin(Sums& /*sums*/) {}
template <int Pending, class Sums>
__device__ __forceinline__ void wait(Sums& /*sums*/) {}

/// Four adjacent elements of a tile, which one access loads.
template <class T, int Rows, int Columns>
__device__ __forceinline__ hone::Values<float, 4> four_at(const hone::SharedTile<T, Rows, Columns>& tile,
                                                          int row, int column) {
  struct alignas(4 * sizeof(T)) Four {
    T at[4];
  };
  const Four four = reinterpret_cast<const Four&>(tile(row, column));
  return {{float(four.at[0]), float(four.at[1]), float(four.at[2]), float(four.at[3])}};
}

/// `four_of_a(k)` gives four values of this thread's row of a.
template <int N, class Four, class T, int Rows, int K>
__device__ __forceinline__ void add_dot_products(Fragment<N>& sums, Four four_of_a,
                                                 const hone::SharedTile<T, Rows, K>& b, int first_b_row) {
#pragma unroll 1
  for (int k = 0; k < K; k += 4) {
    const hone::Values<float, 4> own = four_of_a(k);
    UNROLL
    for (int j = 0; j < N; ++j) {
      const auto other = four_at(b, first_b_row + j, k);
      sums[j] = fmaf(own[3], other[3],
                     fmaf(own[2], other[2], fmaf(own[1], other[1], fmaf(own[0], other[0], sums[j]))));
    }
  }
}

template <int N, class T, int M, int Rows, int K>
__device__ __forceinline__ void multiply_add(Fragment<N>& sums, const hone::SharedTile<T, M, K>& a,
                                             const hone::SharedTile<T, Rows, K>& b, int first_b_row) {
  add_dot_products(sums, [&](int k) { return four_at(a, threadIdx.x, k); }, b, first_b_row);
}

template <int N, class T, int K>
__device__ __forceinline__ void multiply(Fragment<N>& sums, const Operand<T, K>& a,
                                         const hone::SharedTile<T, N, K>& b) {
  UNROLL
  for (int j = 0; j < N; ++j) sums[j] = 0;
  add_dot_products(
      sums, [&](int k) { return hone::Values<float, 4>{{a[k], a[k + 1], a[k + 2], a[k + 3]}}; }, b, 0);
}

template <int N, class T, int K>
__device__ __forceinline__ void multiply_add(Fragment<N>& sums, const Operand<T, K>& a,
                                             const hone::SharedTile<T, K, N>& b) {
#pragma unroll 1
  for (int k = 0; k < K; ++k) {
    const float own = a[k];
    UNROLL
    for (int j = 0; j < N; j += 4) {
      const auto other = four_at(b, k, j);
#pragma unroll
      for (int i = 0; i < 4; ++i) sums[j + i] = fmaf(own, other[i], sums[j + i]);
    }
  }
}

/// Takes this warp's rows from a tile, where they begin at `first_row`.
template <class T, int K, int Rows>
__device__ __forceinline__ void set(Operand<T, K>& a, const hone::SharedTile<T, Rows, K>& tile,
                                    int first_row) {
#pragma unroll 1
  for (int k = 0; k < K; ++k) a[k] = float(tile(first_row + row_of(0), k));
}

template <class T, int K>
__device__ __forceinline__ void set(Operand<T, K>& a, const Fragment<K>& values) {
  UNROLL
  for (int k = 0; k < K; ++k) a[k] = values[k];
}
