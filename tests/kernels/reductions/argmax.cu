// The first index of each row's maximum. A warp takes a row, and a short row leaves lanes out.
#include <cfloat>
#include <climits>

struct Best {
  double value;
  int index;
};

__device__ __forceinline__ Best better(const Best& a, const Best& b) {
  return (b.value > a.value || (b.value == a.value && b.index < a.index)) ? b : a;
}

__global__ void argmax(int* where, const double* matrix, int rows, int cols) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;

  Best best{-DBL_MAX, INT_MAX};
  for (int c = threadIdx.x; c < cols; c += 32) best = better(best, {matrix[(size_t)row * cols + c], c});

  const unsigned mask = __ballot_sync(~0u, threadIdx.x < cols);
  if (threadIdx.x < cols) {
#pragma unroll
    for (int d = 16; d >= 1; d >>= 1) {
      Best other{__shfl_down_sync(mask, best.value, d), __shfl_down_sync(mask, best.index, d)};
      if (threadIdx.x + d < min(cols, 32)) best = better(best, other);
    }
  }
  if (threadIdx.x == 0) where[row] = best.index;
}
