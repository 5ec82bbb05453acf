// A merge sort of up to 12,288 keys by 1,024 threads, in more shared memory than a kernel gets unasked.
template <bool inclusive>
__device__ int rankIn(const int* run, int length, int key) {
  int lo = 0, hi = length;
  while (lo < hi) {
    int mid = (lo + hi) >> 1;
    if (inclusive ? run[mid] <= key : run[mid] < key)
      lo = mid + 1;
    else
      hi = mid;
  }
  return lo;
}

__global__ void __launch_bounds__(1024, 1) merge(int* keys, int n) {
  extern __shared__ int smem[];
  int* buffers[2] = {smem, smem + n};
  int which = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) smem[i] = keys[i];

  for (int width = 1; width < n; width *= 2, which = 1 - which) {
    __syncthreads();
    const int* src = buffers[which];
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
      const int own = i & -width, other = own ^ width, length = max(0, min(width, n - other));
      const int rank = own < other ? rankIn<false>(src + other, length, src[i])
                                   : rankIn<true>(src + other, length, src[i]);
      buffers[1 - which][min(own, other) + i - own + rank] = src[i];
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) keys[i] = buffers[which][i];
}
