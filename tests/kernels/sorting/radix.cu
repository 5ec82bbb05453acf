// One stable pass of a radix sort over four bits. `counts` has a row for each digit and a column for each
// block; between the kernels it is scanned.
constexpr int DIGITS = 16, WARPS = 4;

__global__ void count_digits(unsigned* counts, const unsigned* keys, int n, int shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int digit = i < n ? keys[i] >> shift & (DIGITS - 1) : -1;
  for (int d = 0; d < DIGITS; ++d) {
    const int count = __syncthreads_count(digit == d);
    if (threadIdx.x == d) counts[d * gridDim.x + blockIdx.x] = count;
  }
}

__global__ void scatter(unsigned* sorted, const unsigned* keys, const unsigned* starts, int n, int shift) {
  __shared__ unsigned per_warp[WARPS][DIGITS];
  const int i = blockIdx.x * blockDim.x + threadIdx.x, warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane < DIGITS) per_warp[warp][lane] = 0;
  __syncwarp();

  const unsigned key = i < n ? keys[i] : ~0u, digit = key >> shift & (DIGITS - 1);
  unsigned peers = ~0u;
#pragma unroll
  for (int bit = 1; bit < DIGITS; bit *= 2) {
    const unsigned set = __ballot_sync(~0u, digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  unsigned rank = __popc(peers << (31 - lane)) - 1;
  if (rank == 0) per_warp[warp][digit] = __popc(peers);
  __syncthreads();

  for (int w = 0; w < warp; ++w) rank += per_warp[w][digit];
  if (i < n) sorted[starts[digit * gridDim.x + blockIdx.x] + rank] = key;
}
