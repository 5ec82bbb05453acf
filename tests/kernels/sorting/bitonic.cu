// Sorts runs of 512 keys: by shuffles where the partner is in the warp, else through shared memory.
#include <climits>

__global__ void bitonic(int* keys, int n) {
  __shared__ int exchange[512];
  const unsigned tid = threadIdx.x, gid = blockIdx.x * 512 + tid;
  int key = gid < n ? keys[gid] : INT_MAX;

  for (unsigned k = 2; k <= 512; k <<= 1) {
    for (unsigned j = k >> 1; j > 0; j >>= 1) {
      int other;
      if (j >= 32) {
        __syncthreads();
        exchange[tid] = key;
        __syncthreads();
        other = exchange[tid ^ j];
      } else {
        other = __shfl_xor_sync(0xffffffff, key, j);
      }
      const bool keep_small = ((tid & k) == 0) == ((tid & j) == 0);
      key = keep_small ? min(key, other) : max(key, other);
    }
  }
  if (gid < n) keys[gid] = key;
}
