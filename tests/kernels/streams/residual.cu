// y += x over the grid, eight halves at a time, and then what is left over.
#include <cuda_fp16.h>

__global__ void residual(half* y, const half* __restrict__ x, int n) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  for (int i = thread; i < n / 8; i += threads) {
    const uint4 terms = __ldg(reinterpret_cast<const uint4*>(x) + i);
    uint4 sums = reinterpret_cast<uint4*>(y)[i];
    half2* pairs = reinterpret_cast<half2*>(&sums);
#pragma unroll
    for (int k = 0; k < 4; ++k) pairs[k] = __hadd2(pairs[k], reinterpret_cast<const half2*>(&terms)[k]);
    reinterpret_cast<uint4*>(y)[i] = sums;
  }
  for (int i = n / 8 * 8 + thread; i < n; i += threads) y[i] = __hadd(y[i], x[i]);
}
