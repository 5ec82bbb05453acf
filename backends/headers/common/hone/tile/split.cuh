// A tile whose steps are divided among blocks, which then merge their results in a fixed order.
#pragma once

#include <hone/tile/team.cuh>

namespace hone {

/// The blocks of one tile are `groups` clusters, of any one size. Those of a cluster merge through shared
/// memory, and the clusters through scratch memory.
struct Split {
  /// The tile's number, from 0.
  int tile;
  /// This cluster's number among the tile's.
  int group;
  int groups;

  struct Share {
    int first;
    int count;
  };

  /// This block's part of the tile's steps. It may be empty.
  __device__ __forceinline__ Share share(int steps) const {
    const unsigned blocks = groups * cluster(), own = group * cluster() + blockIdx.x % cluster();
    const unsigned least = unsigned(steps) / blocks, longer = unsigned(steps) % blocks;
    return {int(own * least + min(own, longer)), int(least + (own < longer))};
  }

  /// Calls `finish(i, item)` once for each `i` below `count`, on some worker of some block. `item` is what
  /// `combine(earlier, later)` makes of `read(part, i)` for each block's `part`, which is in shared memory.
  ///
  /// A worker takes `Batch` items at a time. More are faster for a large tile, and make more code.
  /// All workers call it, once in a kernel. If `groups` is above 1, `items` has room for `capacity` items
  /// of each cluster of the grid, and `arrivals` has a zero for each block of one cluster of each tile.
  template <int Batch = 1, class Part, class Item, class Read, class Combine, class Finish>
  __device__ __forceinline__ void merge(const Part& part, int count, Item* items, int capacity,
                                        unsigned* arrivals, Read read, Combine combine, Finish finish) const {
    HONE_TILE_CHECK(count <= capacity, "hone::Split::merge has more items than their capacity");
    const int blocks = cluster(), rank = blockIdx.x % cluster();
    HONE_TILE_CHECK_ON_CPU(__isShared(&part), "hone::Split::merge takes a part in shared memory");
    HONE_TILE_CHECK_ON_CPU(
        groups == 1 ||
            (group < groups && (tile + 1.0) * groups * blocks <= 1.0 * gridDim.x * gridDim.y * gridDim.z),
        "a hone::Split takes the numbers of its tile and group, and the grid has a cluster for each pair");
    // Whole warps, so that a warp reads adjacent items.
    const int each = (count + 32 * blocks - 1) / (32 * blocks) * 32;
    const int begin = rank * each + threadIdx.x, end = min(count, (rank + 1) * each);
    Item* const of_tile = items + int64_t{tile} * groups * capacity;

    meet();
    // One loop for both levels, since a short launch waits for each new line of its code.
#pragma unroll 1
    for (bool is_across_groups = false;; is_across_groups = true) {
      const bool is_final = is_across_groups || groups == 1;
      const auto get = [&](int i, int other) {
        return is_across_groups ? of_tile[int64_t{other} * capacity + i] : read(part_of(part, other), i);
      };
      fold<Item, Batch>(begin, end, is_across_groups ? groups : blocks, get, combine,
                        [&](int i, const Item& item) {
                          if (is_final) {
                            finish(i, item);
                          } else {
                            of_tile[int64_t{group} * capacity + i] = item;
                          }
                        });
      if (is_final || !is_last(arrivals[tile * blocks + rank])) break;
    }
    // The others may still be reading this block's part.
    if constexpr (detail::has_clusters) {
      if (blocks > 1) detail::meet_cluster();
    }
  }

 private:
  __device__ __forceinline__ static unsigned cluster() { return detail::cluster_blocks(); }

  __device__ __forceinline__ static void meet() {
    if constexpr (detail::has_clusters) {
      if (cluster() > 1) return detail::sync_cluster();
    }
    sync_workers();
  }

  template <class Part>
  __device__ __forceinline__ static const Part& part_of(const Part& own, [[maybe_unused]] int block) {
    if constexpr (detail::has_clusters) {
      return *detail::in_block(&own, block);
    } else {
      return own;
    }
  }

  /// Combines `get(i, 0)` to `get(i, count - 1)`, for this worker's `i`. Many reads are under way at once.
  template <class Item, int Items, class Get, class Combine, class Put>
  __device__ __forceinline__ static void fold(int begin, int end, int count, Get get, Combine combine,
                                              Put put) {
    constexpr int terms_at_once = Items == 1 ? 8 : 4;
#pragma unroll 1
    for (; begin < end; begin += Items * workers) {
      Item results[Items] = {};
#pragma unroll 1
      for (int first = 0; first < count; first += terms_at_once) {
        Item terms[terms_at_once * Items] = {};
#pragma unroll
        for (int j = 0; j < terms_at_once * Items; ++j) {
          const int i = begin + j % Items * workers;
          if (i < end && first + j / Items < count) terms[j] = get(i, first + j / Items);
        }
#pragma unroll
        for (int j = 0; j < terms_at_once * Items; ++j) {
          Item& result = results[j % Items];
          if (first + j / Items < count)
            result = first + j / Items == 0 ? terms[j] : combine(result, terms[j]);
        }
      }
#pragma unroll
      for (int j = 0; j < Items; ++j) {
        if (begin + j * workers < end) put(begin + j * workers, results[j]);
      }
    }
  }

  /// If so, this block sees what the others have stored.
  __device__ __forceinline__ bool is_last(unsigned& arrivals) const {
    __shared__ bool has_come_last;
    sync_workers();
    if (threadIdx.x == 0) {
      __threadfence();
      const unsigned earlier = atomicAdd(&arrivals, 1);
      HONE_TILE_CHECK_ON_CPU(earlier < unsigned(groups), "the arrivals of a hone::Split must be 'zeroed'");
      has_come_last = earlier == unsigned(groups - 1);
      __threadfence();
    }
    sync_workers();
    return has_come_last;
  }
};

}  // namespace hone
