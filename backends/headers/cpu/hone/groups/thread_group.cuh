// The base of all groups, for code that takes any of them at run time.
#pragma once

namespace cooperative_groups {
namespace detail {

enum class Scope { lanes, warps, block, cluster, grid };

inline unsigned low_bits(unsigned count) { return count >= 32 ? ~0U : (1U << count) - 1; }
/// Of this lane among those of `mask`.
inline unsigned rank_in(unsigned mask) { return __popc(mask & low_bits(__hone_lane())); }

template <class Number>
Number volume(dim3 extent) {
  return Number(extent.x) * extent.y * extent.z;
}
template <class Number>
Number flatten(dim3 index, dim3 extent) {
  return (Number(index.z) * extent.y + index.y) * extent.x + index.x;
}
inline dim3 scale(dim3 outer, dim3 size, dim3 inner = {0, 0, 0}) {
  return {outer.x * size.x + inner.x, outer.y * size.y + inner.y, outer.z * size.z + inner.z};
}

inline unsigned block_size() { return volume<unsigned>(blockDim); }
inline unsigned rank_in_block() { return flatten<unsigned>(threadIdx, blockDim); }

/// The barrier of a tile of several warps counts their arrivals, and is polled.
inline unsigned* tile_arrivals() {
  // Tiles of 2^k warps have the counters from 32 / 2^k up to twice that.
  __shared__ unsigned arrivals[32];
  return arrivals;
}
inline void sync_warps(unsigned threads) {
  __syncwarp();
  if (__hone_lane() == 0) {
    unsigned* arrivals = tile_arrivals() + (1024 + rank_in_block()) / threads;
    const unsigned all = (atomicAdd(arrivals, 1U) | (threads / 32 - 1)) + 1;
    while (int(*static_cast<volatile unsigned*>(arrivals) - all) < 0) {
    }
  }
  __syncwarp();
}

}  // namespace detail

class thread_group {
 public:
  void sync() const {
    switch (scope_) {
      case detail::Scope::lanes: return __syncwarp(members_);
      case detail::Scope::warps: return detail::sync_warps(members_);
      case detail::Scope::block: return __syncthreads();
      case detail::Scope::cluster: return __cluster_barrier_arrive(), __cluster_barrier_wait();
      case detail::Scope::grid: return __hone_grid_sync();
    }
  }

  unsigned long long thread_rank() const {
    const unsigned size = detail::block_size(), rank = detail::rank_in_block();
    switch (scope_) {
      case detail::Scope::lanes: return detail::rank_in(members_);
      case detail::Scope::warps: return rank % members_;
      case detail::Scope::block: return rank;
      case detail::Scope::cluster: return __clusterRelativeBlockRank() * size + rank;
      default: return detail::flatten<unsigned long long>(blockIdx, gridDim) * size + rank;
    }
  }

  unsigned long long num_threads() const {
    switch (scope_) {
      case detail::Scope::lanes: return __popc(members_);
      case detail::Scope::warps: return members_;
      case detail::Scope::block: return detail::block_size();
      case detail::Scope::cluster: return __clusterSizeInBlocks() * detail::block_size();
      default: return detail::volume<unsigned long long>(gridDim) * detail::block_size();
    }
  }
  unsigned long long size() const { return num_threads(); }

 protected:
  explicit thread_group(detail::Scope scope, unsigned members = 0) : scope_(scope), members_(members) {}

  detail::Scope scope_;
  /// A mask of lanes, or for `Scope::warps` a number of threads.
  unsigned members_;

  friend thread_group tiled_partition(const thread_group& parent, unsigned size);
};

}  // namespace cooperative_groups
