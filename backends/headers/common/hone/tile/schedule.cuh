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

/// For `tiles`: the launch says how large a cluster is, and each of its blocks loads for itself.
constexpr int any_cluster = 0;

/// What `describe` makes of each of some tiles.
template <class Tiles, class Describe>
struct MappedTiles {
  static constexpr int blocks = Tiles::blocks;

  struct Iterator {
    __device__ __forceinline__ auto operator*() const { return describe(*inner); }
    __device__ __forceinline__ bool operator!=(typename Tiles::End end) const { return inner != end; }
    __device__ __forceinline__ void operator++() { ++inner; }

    typename Tiles::Iterator inner;
    const Describe& describe;
  };

  __device__ __forceinline__ Iterator begin() const { return {tiles.begin(), describe}; }
  __device__ __forceinline__ Iterator begin_for_all() const { return {tiles.begin_for_all(), describe}; }
  __device__ __forceinline__ typename Tiles::End end() const { return {}; }

  Tiles tiles;
  Describe describe;
};

/// The tiles of this block, which are those of all the `Blocks` in its cluster.
template <class Index, int Rank, int Blocks>
class Tiles {
  static_assert(Rank >= 1 && Rank <= 3, "hone::tiles takes one to three extents");
  static_assert(config::loop_orders[0].size() == 0 || config::loop_orders[0].size() == Rank,
                "loop_orders[0] must have an entry for each extent of hone::tiles");
  static_assert(Blocks <= 1 || detail::has_clusters, "clusters need compute capability 9.0");

 public:
  /// Those that may share their loads.
  static constexpr int blocks = Blocks == any_cluster ? 1 : Blocks;

  struct End {};
  struct Iterator {
    __device__ __forceinline__ Tile<Index, Rank> operator*() const { return tiles.at(number); }
    __device__ __forceinline__ bool operator!=(End) const { return is_left; }
    __device__ __forceinline__ void operator++() {
      number += config::pid_type == PidType::persistent_blocked ? 1 : stride;
      if (tiles.goes_back_and_forth_) stride = 2 * (gridDim.x / cluster()) - stride;
      is_left = detail::is_persistent && number < limit;
    }

    const Tiles& tiles;
    unsigned number;
    unsigned limit;
    unsigned stride;
    bool is_left;
  };

  template <class... Extents>
  __device__ __forceinline__ explicit Tiles(Extents... extents) : extents_{Index(extents)...} {
    HONE_TILE_CHECK(detail::cluster_blocks() == cluster(), "hone::tiles<N> needs a cluster of N blocks");
    HONE_TILE_CHECK(blockDim.x == block_threads, "hone::tiles needs a block of hone::block_threads");
  }

  /// With `persistent_interleaved`, every other round deals the tiles in reverse. Blocks then get equal work
  /// from tiles whose cost rises or falls with their number.
  __device__ __forceinline__ Tiles back_and_forth(bool is_wanted = true) const {
    Tiles changed = *this;
    changed.goes_back_and_forth_ = is_wanted;
    return changed;
  }

  /// Gives `describe(tile)` in place of each tile, so that a pipeline works that out only once.
  template <class Describe>
  __device__ __forceinline__ MappedTiles<Tiles, Describe> map(Describe describe) const {
    return {*this, describe};
  }

  /// Warps that only load have none.
  __device__ __forceinline__ Iterator begin() const {
    Iterator first = begin_for_all();
    first.is_left &= is_worker();
    return first;
  }
  __device__ __forceinline__ End end() const { return {}; }

  __device__ __forceinline__ Iterator begin_for_all() const {
    const unsigned total = count(), clusters = gridDim.x / cluster();
    unsigned first = blockIdx.x / cluster(), limit = total;
    if constexpr (config::pid_type == PidType::xyz) {
      first += clusters * (blockIdx.y + gridDim.y * blockIdx.z);
    } else if constexpr (config::pid_type == PidType::persistent_blocked) {
      limit = uint64_t{first + 1} * total / clusters;
      first = uint64_t{first} * total / clusters;
    }
    return {*this, first, limit, goes_back_and_forth_ ? 2 * (clusters - first) - 1 : clusters, first < limit};
  }

 private:
  __device__ __forceinline__ static unsigned cluster() {
    return Blocks == any_cluster ? detail::cluster_blocks() : Blocks;
  }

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
      place[0] = blockIdx.x / cluster();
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
  bool goes_back_and_forth_ = false;
};

/// Takes the extents that the `tiles` directive has, and `Blocks` as the `cluster` directive has it.
template <int Blocks = 1, class... Extents>
__device__ __forceinline__ auto tiles(Extents... extents) {
  return Tiles<decltype((0 + ... + extents)), sizeof...(Extents), Blocks>(extents...);
}

}  // namespace hone
