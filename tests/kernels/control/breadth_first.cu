// A whole search in one cooperative launch. `sizes` has the length of each level's frontier.
#include <cooperative_groups.h>

using namespace cooperative_groups;

__device__ int append(int* size) {
  coalesced_group active = coalesced_threads();
  int first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(size, active.size());
  return active.shfl(first, 0) + active.thread_rank();
}

__global__ void breadth_first(int* depth, int* queues, int* sizes, const int* edges, int nodes, int degree) {
  grid_group grid = this_grid();
  if (!grid.is_valid()) __trap();
  for (int v = grid.thread_rank(); v < nodes; v += grid.num_threads()) depth[v] = v == 0 ? 0 : -1;
  if (grid.thread_rank() == 0) queues[0] = 0, sizes[0] = 1;
  grid.sync();

  for (int level = 0; sizes[level] > 0; ++level) {
    const int* frontier = queues + level % 2 * nodes;
    int* next = queues + (level + 1) % 2 * nodes;
    for (int i = grid.thread_rank(); i < sizes[level]; i += grid.num_threads()) {
      for (int e = 0; e < degree; ++e) {
        const int v = edges[frontier[i] * degree + e];
        if (atomicCAS(&depth[v], -1, level + 1) == -1) next[append(&sizes[level + 1])] = v;
      }
    }
    sync(grid);
  }
}
