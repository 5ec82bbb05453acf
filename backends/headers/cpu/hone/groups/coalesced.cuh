// Groups of any lanes of one warp, and the partitions made at run time.
#pragma once

#include "thread_group.cuh"

namespace cooperative_groups {
namespace detail {

/// A group that is one part of another.
class Part : public thread_group {
 public:
  unsigned meta_group_rank() const { return part_; }
  unsigned meta_group_size() const { return parts_; }

 protected:
  Part(Scope scope, unsigned members, unsigned part, unsigned parts)
      : thread_group(scope, members), part_(part), parts_(parts) {}

 private:
  unsigned part_, parts_;

  friend unsigned lanes_of(const Part& group) { return group.members_; }
};

/// The lane of `mask` that has this rank, which is less than their number. It is a binary search.
inline unsigned lane_of(unsigned mask, unsigned rank) {
  unsigned lane = 0;
#pragma unroll
  for (unsigned step = 16; step != 0; step /= 2) {
    if (unsigned(__popc(mask & low_bits(lane + step))) <= rank) lane += step;
  }
  return lane;
}

/// Turns a bit for each lane into a bit for each rank.
inline unsigned by_rank(unsigned mask, unsigned lanes) {
  unsigned ranks = 0;
  for (unsigned bit = 1; mask != 0; bit *= 2, mask &= mask - 1)
    ranks |= (lanes & mask & -mask) != 0 ? bit : 0;
  return ranks;
}

/// This lane's tile, when those of `mask` are dealt out in order.
inline unsigned tile_of(unsigned mask, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)) != 0)
    __hone_fail("the size given to tiled_partition at run time must be 1, 2, 4, 8, 16 or 32");
  if (mask == ~0U) return low_bits(size) << (__hone_lane() & -size);
  const unsigned first = rank_in(mask) & -size;
  const unsigned end = first + size < unsigned(__popc(mask)) ? lane_of(mask, first + size) : 32;
  return mask & low_bits(end) & ~low_bits(lane_of(mask, first));
}

}  // namespace detail

class coalesced_group : public detail::Part {
 public:
  // These two are not in CUDA.
  static constexpr bool is_within_warp = true;
  coalesced_group(detail::Scope scope, unsigned mask, unsigned part, unsigned parts)
      : Part(scope, mask, part, parts) {}

  void sync() const { __syncwarp(members_); }
  unsigned thread_rank() const { return detail::rank_in(members_); }
  unsigned num_threads() const { return __popc(members_); }
  unsigned size() const { return num_threads(); }

  template <class Value>
  Value shfl(Value value, unsigned rank) const {
    return __shfl_sync(members_, value, detail::lane_of(members_, rank % size()));
  }
  template <class Value>
  Value shfl_up(Value value, unsigned delta) const {
    const unsigned rank = thread_rank();
    return __shfl_sync(members_, value, detail::lane_of(members_, delta <= rank ? rank - delta : rank));
  }
  template <class Value>
  Value shfl_down(Value value, unsigned delta) const {
    const unsigned rank = thread_rank();
    return __shfl_sync(members_, value,
                       detail::lane_of(members_, delta < size() - rank ? rank + delta : rank));
  }

  int any(int predicate) const { return __any_sync(members_, predicate); }
  int all(int predicate) const { return __all_sync(members_, predicate); }
  unsigned ballot(int predicate) const {
    return detail::by_rank(members_, __ballot_sync(members_, predicate));
  }
  template <class Value>
  unsigned match_any(Value value) const {
    return detail::by_rank(members_, __match_any_sync(members_, value));
  }
  template <class Value>
  unsigned match_all(Value value, int& all_match) const {
    return detail::by_rank(members_, __match_all_sync(members_, value, &all_match));
  }
};

inline coalesced_group coalesced_threads() { return {detail::Scope::lanes, __activemask(), 0, 1}; }

inline thread_group tiled_partition(const thread_group& parent, unsigned size) {
  // A block's last warp may lack lanes.
  const unsigned warp = detail::low_bits(detail::block_size() - (detail::rank_in_block() & -32));
  const unsigned tile = parent.scope_ == detail::Scope::lanes ? detail::tile_of(parent.members_, size)
                                                              : detail::tile_of(~0U, size) & warp;
  return thread_group(detail::Scope::lanes, tile);
}

inline coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  const unsigned tile = detail::tile_of(lanes_of(parent), size);
  return {detail::Scope::lanes, tile, parent.thread_rank() / size, (parent.size() + size - 1) / size};
}

/// The parts are numbered in the order of their first lanes.
template <class Group, class Label>
coalesced_group labeled_partition(const Group& parent, Label label) {
  static_assert(Group::is_within_warp, "only a group within one warp can be partitioned by label");
  const unsigned peers = __match_any_sync(lanes_of(parent), label), leader = __ffs(peers) - 1;
  const unsigned leaders = __ballot_sync(lanes_of(parent), __hone_lane() == leader);
  return {detail::Scope::lanes, peers, unsigned(__popc(leaders & detail::low_bits(leader))),
          unsigned(__popc(leaders))};
}

template <class Group>
coalesced_group binary_partition(const Group& parent, bool predicate) {
  static_assert(Group::is_within_warp, "only a group within one warp can be partitioned by a predicate");
  const unsigned all = lanes_of(parent), chosen = __ballot_sync(all, predicate);
  const unsigned peers = predicate ? chosen : all & ~chosen;
  return {detail::Scope::lanes, peers, peers != all && predicate, peers != all ? 2U : 1U};
}

}  // namespace cooperative_groups
