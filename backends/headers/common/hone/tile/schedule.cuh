// Which tiles a block works on. frontend/directives/tiling.cpp makes the grid that this expects.
#pragma once

#include <hone/tile/team.cuh>

namespace hone {
namespace detail {

constexpr bool is_flattened = config::flatten_loops[0];
constexpr bool is_persistent =
    config::pid_type == PidType::persistent_blocked || config::pid_type == PidType::persistent_interleaved;

/// `config::block_sizes` is read only through `Index`, so that a kernel without tiles need not set it.
template <class Index>
__device__ constexpr int block_size(Index axis) {
  constexpr auto sizes = config::block_sizes;
  return sizes[axis];
}

template <int Rank>
__device__ constexpr int tile_elements() {
  int product = 1;
  for (int axis = 0; axis < Rank; ++axis) product *= block_size(decltype(Rank)(axis));
  return product;
}

}  // namespace detail

/// A box of `block_sizes` in the space that `tiles` was given, cut short at its edges. With `flatten_loops`
/// it is as many elements in a row, in the order of `loop_orders`.
template <class Index, int Rank>
struct Tile {
  __device__ __forceinline__ Index begin(int axis) const {
    static_assert(!detail::is_flattened || Rank == 1,
                  "with flatten_loops a tile is no box, so it has only for_each");
    return origin[axis];
  }
  __device__ __forceinline__ Index end(int axis) const {
    const Index left = extents[axis] - begin(axis), size = detail::block_size(Index(axis));
    return origin[axis] + (left < size ? left : size);
  }

  /// Calls `body(i, j, ...)` once for each element, shared out among the workers. Adjacent threads get
  /// adjacent elements of the last axis, or with `flatten_loops` of the first in `loop_orders`.
  template <class Body>
  __device__ __forceinline__ void for_each(Body body) const {
    constexpr int elements = detail::tile_elements<Rank>();
#pragma unroll(elements <= 16 * workers ? 16 : 4)
    for (int first = 0; first < elements; first += workers) {
      const unsigned element = first + threadIdx.x;
      if (elements % workers != 0 && element >= elements) continue;
      Index at[Rank];
      if (!locate(element, at)) continue;
      if constexpr (Rank == 1) body(at[0]);
      if constexpr (Rank == 2) body(at[0], at[1]);
      if constexpr (Rank == 3) body(at[0], at[1], at[2]);
    }
  }

  /// Flattened, only the first counts, and it is a place in the whole space.
  Index origin[Rank];
  Index extents[Rank];

 private:
  __device__ __forceinline__ bool locate(unsigned element, Index (&at)[Rank]) const {
    if constexpr (detail::is_flattened) {
      constexpr config::Order order = config::loop_orders[0];
      Index rest = origin[0] + Index(element);
#pragma unroll
      for (int i = 0; i + 1 < Rank; ++i) {
        at[order[i]] = rest % extents[order[i]];
        rest /= extents[order[i]];
      }
      at[order[Rank - 1]] = rest;
      return rest < extents[order[Rank - 1]];
    } else {
      bool is_inside = true;
#pragma unroll
      for (int axis = Rank - 1; axis >= 0; --axis) {
        const unsigned size = detail::block_size(Index(axis));
        const Index offset = axis == 0 ? element : element % size;
        element /= size;
        is_inside &= offset < extents[axis] - origin[axis];
        at[axis] = is_inside ? origin[axis] + offset : 0;
      }
      return is_inside;
    }
  }
};

/// The tiles of this block, which are those of all the `Blocks` in its cluster.
template <class Index, int Rank, int Blocks>
class Tiles {
  static_assert(Rank >= 1 && Rank <= 3, "hone::tiles takes one to three extents");
  static_assert(config::loop_orders[0].size() == 0 || config::loop_orders[0].size() == Rank,
                "loop_orders[0] must have an entry for each extent of hone::tiles");
  static_assert(Blocks == 1 || detail::has_clusters, "clusters need compute capability 9.0");

 public:
  static constexpr int blocks = Blocks;

  struct End {};
  struct Iterator {
    __device__ __forceinline__ Tile<Index, Rank> operator*() const { return tiles.at(number); }
    __device__ __forceinline__ bool operator!=(End) const { return is_left; }
    __device__ __forceinline__ void operator++() {
      number += config::pid_type == PidType::persistent_blocked ? 1 : gridDim.x / Blocks;
      is_left = detail::is_persistent && number < limit;
    }

    const Tiles& tiles;
    unsigned number;
    unsigned limit;
    bool is_left;
  };

  template <class... Extents>
  __device__ __forceinline__ explicit Tiles(Extents... extents) : extents_{Index(extents)...} {
    HONE_TILE_CHECK(detail::cluster_blocks() == Blocks, "hone::tiles<N> needs a cluster of N blocks");
    HONE_TILE_CHECK(blockDim.x == block_threads, "hone::tiles needs a block of hone::block_threads");
  }

  /// Warps that only load have none.
  __device__ __forceinline__ Iterator begin() const {
    Iterator first = begin_for_all();
    first.is_left &= is_worker();
    return first;
  }
  __device__ __forceinline__ End end() const { return {}; }

  __device__ __forceinline__ Iterator begin_for_all() const {
    const unsigned total = count(), clusters = gridDim.x / Blocks;
    unsigned first = blockIdx.x / Blocks, limit = total;
    if constexpr (config::pid_type == PidType::xyz) {
      first += clusters * (blockIdx.y + gridDim.y * blockIdx.z);
    } else if constexpr (config::pid_type == PidType::persistent_blocked) {
      limit = uint64_t{first + 1} * total / clusters;
      first = uint64_t{first} * total / clusters;
    }
    return {*this, first, limit, first < limit};
  }

 private:
  __device__ __forceinline__ unsigned count(int axis) const {
    const Index size = detail::block_size(Index(axis));
    return extents_[axis] > 0 ? (extents_[axis] - 1) / size + 1 : 0;
  }

  __device__ __forceinline__ unsigned count() const {
    uint64_t product = 1;
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) product *= detail::is_flattened ? extents_[axis] : count(axis);
    if constexpr (detail::is_flattened) {
      constexpr int elements = detail::tile_elements<Rank>();
      return (product + elements - 1) / elements;
    }
    return product;
  }

  __device__ __forceinline__ Tile<Index, Rank> at(unsigned number) const {
    Tile<Index, Rank> tile;
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) tile.extents[axis] = extents_[axis];
    if constexpr (detail::is_flattened) {
      tile.origin[0] = Index(number) * detail::tile_elements<Rank>();
    } else {
      constexpr config::Order order = config::loop_orders[0];
      unsigned place[Rank];
      split(number, place);
#pragma unroll
      for (int i = 0; i < Rank; ++i)
        tile.origin[order[i]] = Index(place[i]) * detail::block_size(Index(order[i]));
    }
    return tile;
  }

  /// A tile's number as its place on each axis, the fastest first.
  __device__ __forceinline__ void split(unsigned number, unsigned (&place)[Rank]) const {
    constexpr config::Order order = config::loop_orders[0];
    constexpr unsigned grouping = config::l2_groupings[0];
    if constexpr (Rank == 1) {
      place[0] = number;
    } else if constexpr (config::pid_type == PidType::xyz && grouping <= 1) {
      place[0] = blockIdx.x / Blocks;
      place[1] = blockIdx.y;
      if constexpr (Rank == 3) place[2] = blockIdx.z;
    } else {
      const unsigned fast = count(order[0]), slow = count(order[1]);
      if constexpr (Rank == 3) {
        place[2] = number / (fast * slow);
        number %= fast * slow;
      }
      // A band of the fastest axis is swept along the next, so that tiles which run together share operands.
      unsigned first = 0, band = fast;
      if constexpr (grouping > 1) {
        first = number / slow / grouping * grouping;
        band = min(grouping, fast - first);
        number -= first * slow;
      }
      place[0] = first + number % band;
      place[1] = number / band;
    }
  }

  Index extents_[Rank];
};

/// Takes the extents that the `tiles` directive has, and `Blocks` as the `cluster` directive has it.
template <int Blocks = 1, class... Extents>
__device__ __forceinline__ auto tiles(Extents... extents) {
  return Tiles<decltype((0 + ... + extents)), sizeof...(Extents), Blocks>(extents...);
}

}  // namespace hone
