// Keeps each block's positive values, in order: a ballot ranks them within a warp.
__global__ void compact(float* kept, int* counts, const float* values, int n) {
  __shared__ int warpStart[33];
  const int idx = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;

  const bool keep = idx < n && values[idx] > 0.0f;
  const unsigned votes = __ballot_sync(0xffffffff, keep);
  if (lane == 0) warpStart[warp + 1] = __popc(votes);
  const int total = __syncthreads_count(keep);

  if (threadIdx.x == 0) {
    warpStart[0] = 0;
    for (int w = 1; w < blockDim.x / 32; ++w) warpStart[w] += warpStart[w - 1];
    counts[blockIdx.x] = total;
  }
  __syncthreads();

  if (keep)
    kept[blockIdx.x * blockDim.x + warpStart[warp] + __popc(votes & ((1u << lane) - 1))] = values[idx];
}
