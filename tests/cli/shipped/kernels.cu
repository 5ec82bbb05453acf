#include "gain.cuh"

#pragma hone tune BLOCK = 32, 256
#pragma hone block BLOCK
#pragma hone arg n = y.size
#pragma hone grid ceil_div(n, BLOCK)
#pragma hone specialize n multiple 4
template <int BLOCK>
__global__ void axpy(float* y, const float* x, long long n) {
  const long long i = 1LL * blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) y[i] += gain * x[i];
}

// The compiler joins these loads where it is told that x is aligned, so a wrong binary faults.
#pragma hone block 64
#pragma hone arg n = y.size
#pragma hone grid ceil_div(n, 64)
__global__ void sum_fours(float* y, const float* x, long long n) {
  const long long i = 64LL * blockIdx.x + threadIdx.x;
  if (i < n) y[i] = x[4 * i] + x[4 * i + 1] + x[4 * i + 2] + x[4 * i + 3];
}

__constant__ float taps[2];

#pragma hone block 64
#pragma hone arg n = y.size
#pragma hone grid ceil_div(n, 64)
__global__ void filter(float* y, const float* x, long long n) {
  const long long i = 64LL * blockIdx.x + threadIdx.x;
  if (i < n) y[i] = taps[0] * x[i] + taps[1] * x[i + 1];
}

// On a GPU, the first config asks for too much shared memory by the kernel's own, and the second for too many
// threads.
#pragma hone tune STEP = 0, 1, 2
#pragma hone let SHARED = device.cpu ? 0 : device.max_shared - (STEP == 0 ? 240 : 256)
#pragma hone shared SHARED
#pragma hone block STEP == 1 ? 128 : 64
#pragma hone grid 1
template <int SHARED>
__global__ void __launch_bounds__(64) reverse(float* y, const float* x) {
  __shared__ float stage[64];
  stage[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  y[threadIdx.x] = stage[63 - threadIdx.x];
}

#pragma hone tune BLOCK = 32
#pragma hone block BLOCK
template <int BLOCK>
__global__ void add_up(float* total, const float* x, long long n) {
  float sum = 0;
  for (long long i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) sum += x[i];
  atomicAdd(total, sum);
}
