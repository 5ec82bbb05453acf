// Private bins for each block, filled four bytes at a time.
#define NUM_BINS 256

__global__ void histogram(unsigned int* bins, const unsigned char* bytes, int size) {
  __shared__ unsigned int local[NUM_BINS];
  for (int b = threadIdx.x; b < NUM_BINS; b += blockDim.x) local[b] = 0;
  __syncthreads();

  const int id = threadIdx.x + blockIdx.x * blockDim.x;
  for (int i = id; i < size / 4; i += blockDim.x * gridDim.x) {
    uchar4 four = reinterpret_cast<const uchar4*>(bytes)[i];
    atomicAdd(&local[four.x], 1);
    atomicAdd(&local[four.y], 1);
    atomicAdd(&local[four.z], 1);
    atomicAdd(&local[four.w], 1);
  }
  if (id < size % 4) atomicAdd(&local[bytes[size - 1 - id]], 1);
  __syncthreads();

  for (int b = threadIdx.x; b < NUM_BINS; b += blockDim.x)
    if (local[b] > 0) atomicAdd(&bins[b], local[b]);
}
