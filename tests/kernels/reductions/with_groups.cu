// One function reduces a block, a tile made at run time, or any other group.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

__device__ int sum_in_memory(cg::thread_group g, int* room, int value) {
  const int rank = g.thread_rank();
  for (int half = g.size() / 2; half > 0; half /= 2) {
    room[rank] = value;
    g.sync();
    if (rank < half) value += room[rank + half];
    g.sync();
  }
  return value;
}

// Computes the same sum three ways.
__global__ void with_groups(int* sums, const int* input, int n) {
  extern __shared__ int room[];
  cg::thread_block cta = cg::this_thread_block();
  cg::grid_group grid = cg::this_grid();

  int mine = 0;
  for (size_t i = grid.thread_rank(); i < n; i += grid.size()) mine += input[i];

  int of_block = sum_in_memory(cta, room, mine);
  if (cta.thread_rank() == 0) atomicAdd(&sums[0], of_block);

  cg::thread_group sixteen = cg::tiled_partition(cta, 16);
  int of_tile = sum_in_memory(sixteen, room + cta.thread_rank() / 16 * 16, mine);
  if (sixteen.thread_rank() == 0) atomicAdd(&sums[1], of_tile);

  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cta);
  int of_warp = cg::reduce(warp, mine, cg::plus<int>());
  cg::invoke_one(warp, [&] { atomicAdd(&sums[2], of_warp); });
}
