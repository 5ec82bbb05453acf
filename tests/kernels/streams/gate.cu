// A block for each token, whose second half of features is let through by the first.
#include <cuda_bf16.h>
#include <stdint.h>

__global__ void gate(__nv_bfloat16* __restrict__ y, const __nv_bfloat16* __restrict__ x,
                     const float* __restrict__ scales, int width) {
  const int64_t token = blockIdx.x;
  const float scale = scales[token];
  for (int64_t i = threadIdx.x; i < width; i += blockDim.x) {
    const float opening = x[2 * token * width + i], value = x[(2 * token + 1) * width + i];
    y[token * width + i] = fmaxf(opening, 0.0f) * value * scale;
  }
}
