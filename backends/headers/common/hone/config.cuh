// The types of the constants in hone::config, which carry a Config's typed fields into a kernel.
#pragma once

namespace hone {

enum class PidType { flat, xyz, persistent_blocked, persistent_interleaved };
enum class Indexing { pointer, block_ptr, tensor_descriptor };
enum class EvictionPolicy { none, first, last };

namespace config {

/// A value, or JSON's null.
template <class T>
struct Optional {
  bool is_set;
  T value;

  __device__ constexpr bool has_value() const { return is_set; }
  __device__ constexpr T value_or(T other) const { return is_set ? value : other; }
};

/// A permutation of loops. One that is unset leaves them in order.
struct Order {
  int count;
  int loops[8];

  __device__ constexpr int size() const { return count; }
  __device__ constexpr int operator[](int i) const { return i < count ? loops[i] : i; }
};

/// An index past the end gives the field's neutral value, which is the last item.
template <class T, int Count>
struct List {
  T items[Count + 1];

  __device__ constexpr int size() const { return Count; }
  __device__ constexpr T operator[](int i) const { return items[i < Count ? i : Count]; }
};

/// Not constexpr: in a constant expression its name is the compiler's message.
__device__ inline int block_sizes_has_no_such_element() {
  __trap();
  return 0;
}

template <int... Values>
struct Sizes {
  __device__ constexpr int size() const { return sizeof...(Values); }
  __device__ constexpr int operator[](int i) const {
    constexpr int items[] = {Values...};
    return i >= 0 && i < size() ? items[i] : block_sizes_has_no_such_element();
  }
};

struct UnsetSizes {
  __device__ constexpr int size() const { return 0; }
  template <class Index>
  __device__ constexpr int operator[](Index) const {
    static_assert(sizeof(Index) == 0, "block_sizes is read but unset: add 'tune block_sizes[0] = ...'");
    return 0;
  }
};

}  // namespace config
}  // namespace hone
