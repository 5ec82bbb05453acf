// One pass: the block that finishes last adds up the others' sums.
__device__ unsigned int blocks_done = 0;

__device__ float block_sum(float x) {
  __shared__ float buf[128];
  buf[threadIdx.x] = x;
  for (int half = 64; half; half >>= 1) {
    __syncthreads();
    if (threadIdx.x < half) buf[threadIdx.x] += buf[threadIdx.x + half];
  }
  __syncthreads();
  return buf[0];
}

extern "C" __global__ void last_block(float* result, float* scratch, const float* x, int n) {
  __shared__ bool am_last;
  volatile float* partials = scratch;
  int i = blockIdx.x * 128 + threadIdx.x;
  float mine = block_sum(i < n ? x[i] : 0.f);

  if (threadIdx.x == 0) {
    partials[blockIdx.x] = mine;
    __threadfence();
    // It wraps to zero, ready for the next launch.
    am_last = atomicInc(&blocks_done, gridDim.x - 1) == gridDim.x - 1;
  }
  __syncthreads();

  if (am_last) {
    float acc = 0.f;
    for (int b = threadIdx.x; b < gridDim.x; b += 128) acc += partials[b];
    acc = block_sum(acc);
    if (threadIdx.x == 0) *result = acc;
  }
}
