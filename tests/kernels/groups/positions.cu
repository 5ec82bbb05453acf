// Where each thread stands in its block, cluster and grid, and what its neighbour in the cluster holds.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__device__ int digits(dim3 d) { return d.x + 100 * d.y + 10000 * d.z; }

__global__ void positions(int* answers) {
  const auto block = cg::this_thread_block();
  const auto cluster = cg::this_cluster();
  const auto grid = cg::this_grid();

  __shared__ int secret;
  if (block.thread_rank() == 0) secret = digits(block.group_index());
  auto token = cluster.barrier_arrive();
  const int* theirs = cluster.map_shared_rank(&secret, (cluster.block_rank() + 1) % cluster.num_blocks());
  cluster.barrier_wait(static_cast<decltype(token)&&>(token));

  int* out = answers + grid.thread_rank() * 22;
  const auto tell = [&](auto... numbers) { ((*out++ = numbers), ...); };
  tell(block.thread_rank(), block.num_threads(), digits(block.thread_index()), digits(block.dim_threads()));
  tell(cluster.thread_rank(), cluster.num_threads(), cluster.block_rank(), cluster.num_blocks());
  tell(digits(cluster.block_index()), digits(cluster.dim_blocks()), digits(cluster.dim_threads()));
  tell(grid.num_threads(), grid.block_rank(), grid.num_blocks(), grid.cluster_rank(), grid.num_clusters());
  tell(digits(grid.block_index()), digits(grid.dim_blocks()));
  tell(digits(grid.cluster_index()), digits(grid.dim_clusters()));
  tell(*theirs, cluster.query_shared_rank(theirs));
  // No block may leave while another reads its memory.
  cluster.sync();
}
