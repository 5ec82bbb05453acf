// Blocks take rows from a queue until it is empty, and count the steps of each number's Collatz sequence.
__device__ __noinline__ int steps_to_one(unsigned long long x) {
  int steps = 0;
  for (; x != 1; ++steps) x = x & 1 ? 3 * x + 1 : x / 2;
  return steps;
}

__device__ __noinline__ int next_row(int* queue) {
  __shared__ int row;
  __syncthreads();
  if (threadIdx.x == 0) row = atomicAdd(queue, 1);
  __syncthreads();
  return row;
}

// A row's verdict is whether any of its numbers takes more than `limit` steps.
__global__ void persistent(int* verdicts, int* queue, int rows, int limit) {
  for (;;) {
    const int row = next_row(queue);
    if (row >= rows) break;
    const int verdict = __syncthreads_or(steps_to_one(row * blockDim.x + threadIdx.x + 1) > limit);
    if (threadIdx.x == blockDim.x - 1) verdicts[row] = verdict != 0;
  }
}
