// Sums of floats. Inside the op, BLOCK is the op's tunable of that name, and the op gives the grid.

/// The sum of the elements that this block strides over. Only thread 0 has it.
template <int BLOCK>
__device__ float block_sum(const float* x, long long n) {
  float sum = 0;
  for (long long i = 1LL * blockIdx.x * BLOCK + threadIdx.x; i < n; i += 1LL * gridDim.x * BLOCK) sum += x[i];

  __shared__ float of_warp[BLOCK / 32];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < BLOCK / 32; ++warp) sum += of_warp[warp];
  }
  return sum;
}

#pragma hone tune BLOCK = 256
#pragma hone block BLOCK
template <int BLOCK>
__global__ void add_to_total(float* total, const float* x, long long n) {
  const float sum = block_sum<BLOCK>(x, n);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

#pragma hone tune BLOCK = 256
#pragma hone block BLOCK
template <int BLOCK>
__global__ void sum_by_block(float* sums, const float* x, long long n) {
  const float sum = block_sum<BLOCK>(x, n);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}
