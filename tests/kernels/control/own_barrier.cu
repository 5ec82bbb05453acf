// A barrier for the grid made of one counter, which works since the few blocks are all resident.
__device__ void wait_for_all(int* arrivals, int goal) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrivals, 1);
    while (atomicAdd(arrivals, 0) < goal) {
    }
  }
  __syncthreads();
}

// Each step adds to each cell the one that is a block and a thread further round the ring.
__global__ void own_barrier(unsigned* cells, int* arrivals, int steps) {
  const int n = gridDim.x * blockDim.x, i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 0; step < steps; step++) {
    const unsigned other = __ldcg(&cells[(i + blockDim.x + 1) % n]);
    wait_for_all(arrivals, (2 * step + 1) * gridDim.x);
    cells[i] += other;
    wait_for_all(arrivals, (2 * step + 2) * gridDim.x);
  }
}
