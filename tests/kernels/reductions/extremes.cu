// The least, the greatest and the sum of the odd values, by the warp's own reductions.
__global__ void extremes(int* out, const int* values, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool wanted = i < n && (values[i] & 1);
  const unsigned members = __ballot_sync(0xFFFFFFFFu, wanted);
  if (!wanted) return;

  const int lo = __reduce_min_sync(members, values[i]);
  const int hi = __reduce_max_sync(members, values[i]);
  const int sum = __reduce_add_sync(members, values[i]);
  if ((threadIdx.x & 31) == __ffs(members) - 1) {
    atomicMin(out, lo);
    atomicMax(out + 1, hi);
    atomicAdd(out + 2, sum);
  }
}
