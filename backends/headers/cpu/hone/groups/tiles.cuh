// Tiles whose size is a template argument.
#pragma once

#include "blocks.cuh"
#include "coalesced.cuh"

namespace cooperative_groups {
namespace detail {

template <unsigned Size>
class LaneTile : public Part {
 public:
  static constexpr bool is_within_warp = true;

  LaneTile(unsigned part, unsigned parts) : Part(Scope::lanes, mask(), part, parts) {}

  static void sync() { __syncwarp(mask()); }
  static unsigned thread_rank() { return __hone_lane() % Size; }

  template <class Value>
  Value shfl(Value value, int rank) const {
    return __shfl_sync(mask(), value, rank, Size);
  }
  template <class Value>
  Value shfl_up(Value value, unsigned delta) const {
    return __shfl_up_sync(mask(), value, delta, Size);
  }
  template <class Value>
  Value shfl_down(Value value, unsigned delta) const {
    return __shfl_down_sync(mask(), value, delta, Size);
  }
  template <class Value>
  Value shfl_xor(Value value, unsigned bits) const {
    return __shfl_xor_sync(mask(), value, bits, Size);
  }

  int any(int predicate) const { return __any_sync(mask(), predicate); }
  int all(int predicate) const { return __all_sync(mask(), predicate); }
  unsigned ballot(int predicate) const { return __ballot_sync(mask(), predicate) >> first_lane(); }
  template <class Value>
  unsigned match_any(Value value) const {
    return __match_any_sync(mask(), value) >> first_lane();
  }
  template <class Value>
  unsigned match_all(Value value, int& all_match) const {
    return __match_all_sync(mask(), value, &all_match) >> first_lane();
  }

 private:
  static unsigned first_lane() { return Size == 32 ? 0 : __hone_lane() & -Size; }
  static unsigned mask() { return ~0U >> (32 - Size) << first_lane(); }
};

/// Several whole warps, which talk through shared memory.
template <unsigned Size>
class WarpTile : public Part {
 public:
  static constexpr bool is_within_warp = false;

  WarpTile(unsigned part, unsigned parts) : Part(Scope::warps, Size, part, parts) {}

  static void sync() { sync_warps(Size); }
  static unsigned thread_rank() { return rank_in_block() % Size; }

  /// All threads give the same rank.
  template <class Value>
  Value shfl(Value value, unsigned rank) const {
    const unsigned warp = rank % Size / 32;
    return fold(__shfl_sync(~0U, value, rank % 32), warp, warp + 1, [](Value first, Value) { return first; });
  }
  int any(int predicate) const {
    return fold(__any_sync(~0U, predicate), 0, Size / 32, [](int x, int y) { return x | y; });
  }
  int all(int predicate) const { return !any(!predicate); }

  /// Combines the values of the last lanes of the warps from `first` up to `end`, and always takes `first`'s.
  template <class Value, class Operation>
  static Value fold(Value value, unsigned first, unsigned end, Operation&& operation) {
    struct Bytes {
      char at[sizeof(Value)];
    };
    __shared__ Bytes of_block[32];
    Bytes* const of_tile = of_block + (rank_in_block() & -Size) / 32;
    if (__hone_lane() == 31) of_tile[thread_rank() / 32] = __builtin_bit_cast(Bytes, value);
    sync();
    value = __builtin_bit_cast(Value, of_tile[first]);
    while (++first < end) value = operation(value, __builtin_bit_cast(Value, of_tile[first]));
    sync();
    return value;
  }
};

template <unsigned Size, bool = Size <= 32>
struct TileOf {
  using Type = LaneTile<Size>;
};
template <unsigned Size>
struct TileOf<Size, false> {
  using Type = WarpTile<Size>;
};

}  // namespace detail

template <unsigned Size, class Parent = void>
class thread_block_tile : public detail::TileOf<Size>::Type {
  static_assert(Size != 0 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two, up to 1024");
  using Base = typename detail::TileOf<Size>::Type;

 public:
  using Base::Base;
  /// Forgets the parent's type.
  template <class Other, class = hone::detail::If<__is_void(Parent) && !__is_void(Other), Other>>
  thread_block_tile(const thread_block_tile<Size, Other>& tile) : Base(tile) {}

  static constexpr unsigned num_threads() { return Size; }
  static constexpr unsigned size() { return Size; }
};

inline thread_block_tile<1> this_thread() { return {detail::rank_in_block(), detail::block_size()}; }

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  if constexpr (!__is_same(Parent, thread_block)) {
    static_assert(Size <= Parent::size(), "a tile cannot be larger than its parent");
  } else if constexpr (Size > 32) {
    // Only the block can set the tiles' barriers up, and earlier tiles may still be at theirs.
    __syncthreads();
    if (parent.thread_rank() < 32) detail::tile_arrivals()[parent.thread_rank()] = 0;
    __syncthreads();
  }
  return {parent.thread_rank() / Size, (parent.size() + Size - 1) / Size};
}

}  // namespace cooperative_groups
