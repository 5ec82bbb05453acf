// The groups that a launch's geometry makes: the block, the cluster and the grid.
//
// Arriving at a split barrier does nothing, and waiting at it does all.
#pragma once

#include "thread_group.cuh"

namespace cooperative_groups {

/// Only a GPU needs this room for its tiles of several warps.
template <unsigned MaxBlockSize = 1024>
struct block_tile_memory {};

class thread_block : public thread_group {
 public:
  struct arrival_token {};

  static void sync() { __syncthreads(); }
  static arrival_token barrier_arrive() { return {}; }
  static void barrier_wait(arrival_token&&) { sync(); }

  static unsigned thread_rank() { return detail::rank_in_block(); }
  static unsigned num_threads() { return detail::block_size(); }
  static unsigned size() { return num_threads(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }

 private:
  thread_block() : thread_group(detail::Scope::block) {}
  friend thread_block this_thread_block();
};

inline thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize>
thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  return this_thread_block();
}

class cluster_group : public thread_group {
 public:
  struct arrival_token {};

  static void sync() { barrier_wait(barrier_arrive()); }
  static arrival_token barrier_arrive() { return __cluster_barrier_arrive(), arrival_token{}; }
  static void barrier_wait(arrival_token&& = {}) { __cluster_barrier_wait(); }

  static unsigned block_rank() { return __clusterRelativeBlockRank(); }
  static unsigned num_blocks() { return __clusterSizeInBlocks(); }
  static dim3 block_index() { return __clusterRelativeBlockIdx(); }
  static dim3 dim_blocks() { return __clusterDim(); }

  static unsigned thread_rank() { return block_rank() * detail::block_size() + detail::rank_in_block(); }
  static unsigned num_threads() { return num_blocks() * detail::block_size(); }
  static unsigned size() { return num_threads(); }
  static dim3 thread_index() { return detail::scale(block_index(), blockDim, threadIdx); }
  static dim3 dim_threads() { return detail::scale(dim_blocks(), blockDim); }

  static unsigned query_shared_rank(const void* address) { return __cluster_query_shared_rank(address); }
  template <class Value>
  static Value* map_shared_rank(Value* address, int rank) {
    return static_cast<Value*>(__cluster_map_shared_rank((const void*)address, rank));
  }

 private:
  cluster_group() : thread_group(detail::Scope::cluster) {}
  friend cluster_group this_cluster();
};

inline cluster_group this_cluster() { return {}; }

class grid_group : public thread_group {
 public:
  struct arrival_token {};

  static bool is_valid() { return __hone_is_cooperative(); }
  static void sync() { __hone_grid_sync(); }
  static arrival_token barrier_arrive() { return {}; }
  static void barrier_wait(arrival_token&&) { sync(); }

  static unsigned long long cluster_rank() {
    return detail::flatten<unsigned long long>(cluster_index(), dim_clusters());
  }
  static unsigned long long num_clusters() { return detail::volume<unsigned long long>(dim_clusters()); }
  static dim3 cluster_index() { return __clusterIdx(); }
  static dim3 dim_clusters() { return __clusterGridDimInClusters(); }

  static unsigned long long block_rank() { return detail::flatten<unsigned long long>(blockIdx, gridDim); }
  static unsigned long long num_blocks() { return detail::volume<unsigned long long>(gridDim); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }

  static unsigned long long thread_rank() {
    return block_rank() * detail::block_size() + detail::rank_in_block();
  }
  static unsigned long long num_threads() { return num_blocks() * detail::block_size(); }
  static unsigned long long size() { return num_threads(); }
  static dim3 thread_index() { return detail::scale(blockIdx, blockDim, threadIdx); }
  static dim3 dim_threads() { return detail::scale(gridDim, blockDim); }

 private:
  grid_group() : thread_group(detail::Scope::grid) {}
  friend grid_group this_grid();
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
