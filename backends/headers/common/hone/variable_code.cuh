// Describes a variable that the host fills.
#pragma once

namespace hone::detail {

template <class T>
struct Innermost {
  using Type = T;
};
template <class T, size_t Count>
struct Innermost<T[Count]> : Innermost<T> {};

/// Of the variable that an `Address` points to.
template <class Address>
struct VariableCode;
template <class T>
struct VariableCode<T* const> {
  /// Of one element, as for a parameter.
  static constexpr uint64_t value = parameter_code<typename Innermost<T>::Type>;
  static constexpr uint64_t bytes = sizeof(T);
};

template <class T>
__device__ constexpr T* fillable(T* address) {
  constexpr uint64_t code = VariableCode<T* const>::value;
  static_assert((code >> 8 & 1) == 0, "'global' cannot fill a pointer: make it a parameter of the kernel");
  static_assert((code >> 8 & 3) != 2, "'global' cannot fill a const variable, whose value is compiled in");
  return address;
}

}  // namespace hone::detail
