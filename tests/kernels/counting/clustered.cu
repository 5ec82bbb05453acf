// A histogram whose bins are spread over the shared memory of a cluster's blocks.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void clustered(unsigned* bins, const unsigned char* keys, int n, int bins_per_block) {
  extern __shared__ unsigned slice[];
  cg::cluster_group cluster = cg::this_cluster();

  for (int b = threadIdx.x; b < bins_per_block; b += blockDim.x) slice[b] = 0;
  cluster.sync();

  for (int i = cg::this_grid().thread_rank(); i < n; i += blockDim.x * gridDim.x) {
    unsigned* owner = cluster.map_shared_rank(slice, keys[i] / bins_per_block);
    atomicAdd(owner + keys[i] % bins_per_block, 1u);
  }
  cluster.sync();

  unsigned* share = bins + cluster.block_rank() * bins_per_block;
  for (int b = threadIdx.x; b < bins_per_block; b += blockDim.x) atomicAdd(share + b, slice[b]);
}
