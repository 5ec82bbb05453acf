// The sum of each block's box of a volume. Blocks have any shape, so warps span rows, and the last is
// partial.
__global__ void pooling(int* sums, const short* volume, int nx, int ny, int nz) {
  __shared__ int total;
  const dim3 p(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
               blockIdx.z * blockDim.z + threadIdx.z);
  const int rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int lanes = min(32, (int)(blockDim.x * blockDim.y * blockDim.z) - rank / 32 * 32);
  const unsigned mask = lanes == 32 ? ~0u : (1u << lanes) - 1;
  if (rank == 0) total = 0;
  __syncthreads();

  int v = p.x < nx && p.y < ny && p.z < nz ? volume[(p.z * ny + p.y) * nx + p.x] : 0;
  for (int d = 1; d < lanes; d += d) {
    const int below = __shfl_up_sync(mask, v, d);
    if (rank % 32 >= d) v += below;
  }
  if (rank % 32 == lanes - 1) atomicAdd(&total, v);
  __syncthreads();

  if (rank == 0) sums[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] = total;
}
