// Every thread takes its block's lock, as Volta allows; then one thread of each block takes the grid's.
struct Lock {
  int* word;
  __device__ void acquire() {
    while (atomicCAS(word, 0, 1) != 0) {
    }
    __threadfence();
  }
  __device__ void release() {
    __threadfence();
    atomicExch(word, 0);
  }
};

__global__ void spin_lock(long long* total, int* mutex, const int* values, int n) {
  __shared__ int block_mutex;
  __shared__ volatile long long block_total;
  if (threadIdx.x == 0) block_mutex = 0, block_total = 0;
  __syncthreads();

  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    Lock lock{&block_mutex};
    lock.acquire();
    block_total = block_total + values[i];
    lock.release();
  }
  __syncthreads();

  if (threadIdx.x == 0) {
    Lock lock{mutex};
    lock.acquire();
    *(volatile long long*)total = *(volatile long long*)total + block_total;
    lock.release();
  }
}
