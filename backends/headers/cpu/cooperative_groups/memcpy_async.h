// Each thread copies its share at once, so that waiting is only a barrier.
#pragma once

#include <cooperative_groups.h>

namespace cooperative_groups {
namespace detail {

template <class Unit, class Group>
void copy_units(const Group& group, void* to, const void* from, size_t count) {
  for (size_t i = group.thread_rank(); i < count; i += group.num_threads())
    static_cast<Unit*>(to)[i] = static_cast<const Unit*>(from)[i];
}

}  // namespace detail

template <class Group>
void memcpy_async(const Group& group, void* to, const void* from, size_t bytes) {
  if ((reinterpret_cast<size_t>(to) | reinterpret_cast<size_t>(from) | bytes) % 4 == 0) {
    detail::copy_units<unsigned>(group, to, from, bytes / 4);
  } else {
    detail::copy_units<char>(group, to, from, bytes);
  }
}

/// Copies as many elements as both sides have.
template <class Group, class Element>
void memcpy_async(const Group& group, Element* to, size_t to_count, const Element* from, size_t from_count) {
  const size_t count = to_count < from_count ? to_count : from_count;
  cooperative_groups::memcpy_async(group, to, from, count * sizeof(Element));
}

template <class Group>
void wait(const Group& group) {
  group.sync();
}
template <unsigned Stages, class Group>
void wait_prior(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
