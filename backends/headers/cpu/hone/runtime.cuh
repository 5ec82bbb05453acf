// Output, failure, memory, and the little of std that NVRTC has built in.
#pragma once

extern "C" {
void* malloc(size_t bytes);
void free(void* memory);
void* memcpy(void* to, const void* from, size_t bytes);
void* memset(void* to, int byte, size_t bytes);
/// Ends the launch, which then throws DeviceError with this message.
[[noreturn]] void __hone_fail(const char* message);
}

/// CUDA's returns how many values it took, not how many characters it wrote.
template <class... Values>
int printf(const char* format, Values... values) {
  if (format == nullptr) return -1;
  __builtin_printf(format, values...);
  return sizeof...(values);
}

#define alloca(bytes) __builtin_alloca_with_align(bytes, 128)

struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPos {
  size_t x, y, z;
};

// For the declarations of host functions that share a header with kernels.
enum cudaError { cudaSuccess };
using cudaError_t = cudaError;
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

#define __hone_quote(text) #text
#define __hone_place(line) __FILE__ ":" __hone_quote(line) ": "
#define __trap() __hone_fail(__hone_place(__LINE__) "the kernel called __trap()")
#define __builtin_trap() __trap()
#define __brkpt() __trap()

inline void __prof_trigger(int) {}
inline void __nanosleep(unsigned) {}
inline long long clock64() { return static_cast<long long>(__builtin_readcyclecounter()); }
using clock_t = long;
inline clock_t clock() { return clock64(); }

inline void* operator new(size_t, void* place) noexcept { return place; }
inline void* operator new[](size_t, void* place) noexcept { return place; }

namespace std {

template <class Type>
constexpr __remove_reference_t(Type)&& move(Type&& value) noexcept {
  return static_cast<__remove_reference_t(Type)&&>(value);
}
template <class Type>
constexpr Type&& forward(
    typename hone::detail::Identity<__remove_reference_t(Type)>::Result& value) noexcept {
  return static_cast<Type&&>(value);
}
template <class Type>
constexpr Type&& forward(
    typename hone::detail::Identity<__remove_reference_t(Type)>::Result&& value) noexcept {
  return static_cast<Type&&>(value);
}

template <class Element>
class initializer_list {
 public:
  using value_type = Element;
  using iterator = const Element*;
  using const_iterator = const Element*;

  constexpr initializer_list() = default;
  constexpr size_t size() const { return size_; }
  constexpr const Element* begin() const { return first_; }
  constexpr const Element* end() const { return first_ + size_; }

 private:
  const Element* first_ = nullptr;
  size_t size_ = 0;
};

}  // namespace std
