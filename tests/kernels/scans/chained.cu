// Each block waits for the one before it, trusting that blocks start in the order of their indices.
__global__ void chained(int* out, volatile int* carries, volatile int* ready, const int* in, int n) {
  __shared__ int vals[64];
  __shared__ int carry;
  const int i = blockIdx.x * 64 + threadIdx.x;
  vals[threadIdx.x] = i < n ? in[i] : 0;
  __syncthreads();

  int sum = 0;
  for (int k = 0; k <= threadIdx.x; k++) sum += vals[k];
  if (threadIdx.x == 63) {
    while (blockIdx.x > 0 && ready[blockIdx.x - 1] == 0) {
    }
    __threadfence();
    carry = blockIdx.x > 0 ? carries[blockIdx.x - 1] : 0;
    carries[blockIdx.x] = carry + sum;
    __threadfence();
    ready[blockIdx.x] = 1;
  }
  __syncthreads();
  if (i < n) out[i] = carry + sum;
}
