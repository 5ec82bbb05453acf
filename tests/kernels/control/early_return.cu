// Threads past the end return before the first barrier, and half of the rest after each.
__global__ void early_return(int* reversed, int* maxima, const int* in, int n) {
  __shared__ int s[256];
  const int t = threadIdx.x, first = blockIdx.x * blockDim.x;
  if (first + t >= n) return;

  int live = min((int)blockDim.x, n - first);
  s[t] = in[first + t];
  __syncthreads();
  reversed[first + t] = s[live - 1 - t];
  __syncthreads();

  while (live > 1) {
    const int half = (live + 1) / 2;
    if (t >= half) return;
    if (t + half < live) s[t] = max(s[t], s[t + half]);
    live = half;
    __syncthreads();
  }
  maxima[blockIdx.x] = s[0];
}
