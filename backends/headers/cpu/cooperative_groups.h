// Cooperative groups, made of the intrinsics in <hone/threads.cuh>. A group is a few words that are mostly
// constants, so that nothing is left of it after inlining.
#pragma once

#include "hone/groups/blocks.cuh"
#include "hone/groups/coalesced.cuh"
#include "hone/groups/tiles.cuh"

namespace cooperative_groups {

template <class Group>
void sync(const Group& group) {
  group.sync();
}
template <class Group>
void synchronize(const Group& group) {
  group.sync();
}
template <class Group>
auto barrier_arrive(const Group& group) {
  return group.barrier_arrive();
}
template <class Group>
void barrier_wait(const Group& group, typename Group::arrival_token&& token) {
  group.barrier_wait(std::move(token));
}
template <class Group>
auto thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
auto group_size(const Group& group) {
  return group.num_threads();
}

template <class Group, class Function, class... Arguments>
void invoke_one(const Group& group, Function&& function, Arguments&&... arguments) {
  if (group.thread_rank() == 0) std::forward<Function>(function)(std::forward<Arguments>(arguments)...);
}

template <class Group, class Function, class... Arguments>
auto invoke_one_broadcast(const Group& group, Function&& function, Arguments&&... arguments) {
  using Result = __remove_cvref(decltype(function(std::forward<Arguments>(arguments)...)));
  // The result need have no default constructor.
  struct {
    char bytes[sizeof(Result)];
  } result{};
  if (group.thread_rank() == 0) {
    result = __builtin_bit_cast(decltype(result),
                                std::forward<Function>(function)(std::forward<Arguments>(arguments)...));
  }
  return __builtin_bit_cast(Result, group.shfl(result, 0));
}

}  // namespace cooperative_groups
