// Sorts values into two queues. The lanes that happen to be together reserve their slots with one atomic.
__device__ int reserve(int* counter) {
  const unsigned together = __activemask();
  const int lane = threadIdx.x & 31, leader = __ffs(together) - 1;
  int first;
  if (lane == leader) first = atomicAdd(counter, __popc(together));
  first = __shfl_sync(together, first, leader);
  return first + __popc(together & ((1u << lane) - 1));
}

__global__ void aggregated(int* triples, int* negatives, int* lengths, const int* src, int n) {
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  if (i >= n) return;
  if (src[i] % 3 == 0) triples[reserve(&lengths[0])] = src[i];
  __syncwarp();
  if (src[i] < 0) negatives[reserve(&lengths[1])] = src[i];
}
