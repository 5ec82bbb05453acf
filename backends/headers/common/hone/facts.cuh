// What hone tells the compiler of a launch's arguments, at the top of the kernel's body. Each does
// nothing for a parameter of the wrong sort: the launch then fails with an error that names it.
#pragma once

namespace hone::detail {

template <long long Bytes, class T>
__device__ __forceinline__ void assume_aligned(T* pointer) {
  // NVRTC widens accesses only for the first, and decides a test of the address only for the second.
  (void)__builtin_assume_aligned((const void*)pointer, Bytes);
  __builtin_assume((unsigned long long)pointer % Bytes == 0);
}
template <long long Bytes, class... Other>
__device__ __forceinline__ void assume_aligned(const Other&...) {}

template <long long Value, class T, class = decltype(T() % 1)>
__device__ __forceinline__ void assume_equal(T number) {
  __builtin_assume(number == static_cast<T>(Value));
}
template <long long Value, class... Other>
__device__ __forceinline__ void assume_equal(const Other&...) {}

template <long long Divisor, class T, class = decltype(T() % 1)>
__device__ __forceinline__ void assume_multiple(T number) {
  if constexpr (static_cast<T>(Divisor) == Divisor) __builtin_assume(number % static_cast<T>(Divisor) == 0);
}
template <long long Divisor, class... Other>
__device__ __forceinline__ void assume_multiple(const Other&...) {}

}  // namespace hone::detail
