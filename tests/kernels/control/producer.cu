// The last warp fills a ring that the first drains; they meet only through flags in shared memory.
#define SLOTS 2

__global__ void producer(int* sums, const int* in, int batches) {
  __shared__ volatile int ring[SLOTS][32];
  __shared__ volatile int produced, consumed;
  const int lane = threadIdx.x % 32;
  if (threadIdx.x == 0) produced = 0, consumed = 0;
  __syncthreads();

  switch (threadIdx.x / 32) {
    case 1:
      for (int b = 0; b < batches; b++) {
        while (b - consumed >= SLOTS) __nanosleep(20);
        ring[b % SLOTS][lane] = in[(blockIdx.x * batches + b) * 32 + lane];
        __threadfence_block();
        __syncwarp();
        if (lane == 0) produced = b + 1;
      }
      break;
    case 0: {
      int sum = 0;
      for (int b = 0; b < batches; b++) {
        while (produced <= b) {
        }
        sum += ring[b % SLOTS][31 - lane];
        __syncwarp();
        if (lane == 0) consumed = b + 1;
      }
      sums[blockIdx.x * 32 + lane] = sum;
    }
  }
}
