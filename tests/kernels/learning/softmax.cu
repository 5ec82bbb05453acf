// An online softmax: one pass finds both the maximum and the normalizer of a row.
#include <cmath>

struct __align__(8) Running {
  float top;
  float sum;
};

__device__ __forceinline__ Running merge(Running a, Running b) {
  const float top = fmaxf(a.top, b.top);
  if (top == -INFINITY) return a;
  return {top, a.sum * __expf(a.top - top) + b.sum * __expf(b.top - top)};
}

__device__ __forceinline__ Running merge_warp(Running r) {
#pragma unroll
  for (int mask = 16; mask > 0; mask >>= 1)
    r = merge(r,
              {__shfl_xor_sync(0xffffffff, r.top, mask, 32), __shfl_xor_sync(0xffffffff, r.sum, mask, 32)});
  return r;
}

__global__ void softmax(float* probs, const float* logits, int C) {
  __shared__ Running of_warp[32];
  const float* x = logits + blockIdx.x * C;

  Running r = {-INFINITY, 0.0f};
  for (int i = threadIdx.x; i < C; i += blockDim.x) r = merge(r, {x[i], 1.0f});
  r = merge_warp(r);
  if (blockDim.x > 32) {
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = r;
    __syncthreads();
    r = merge_warp(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : Running{-INFINITY, 0.0f});
  }
  for (int i = threadIdx.x; i < C; i += blockDim.x)
    probs[blockIdx.x * C + i] = __fdividef(expf(x[i] - r.top), r.sum);
}
