// An unrolled tree whose last warp counts on running in lockstep, as code from before Volta does.
__device__ void finishWarp(volatile float* v, int t) {
  v[t] += v[t + 32];
  v[t] += v[t + 16];
  v[t] += v[t + 8];
  v[t] += v[t + 4];
  v[t] += v[t + 2];
  v[t] += v[t + 1];
}

template <unsigned kThreads = 256>
__global__ void warp_synchronous(float* sums, const float* data, unsigned count) {
  __shared__ float cache[kThreads];
  const unsigned t = threadIdx.x;

  float acc = 0;
  for (unsigned i = blockIdx.x * kThreads * 2 + t; i < count; i += kThreads * 2 * gridDim.x) {
    acc += data[i];
    if (i + kThreads < count) acc += data[i + kThreads];
  }
  cache[t] = acc;
  __syncthreads();

  if (kThreads >= 256) {
    if (t < 128) cache[t] += cache[t + 128];
    __syncthreads();
  }
  if (kThreads >= 128) {
    if (t < 64) cache[t] += cache[t + 64];
    __syncthreads();
  }
  if (t < 32) finishWarp(cache, t);
  if (t == 0) sums[blockIdx.x] = cache[0];
}
