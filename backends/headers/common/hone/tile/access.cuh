// Single loads and conversions. `Access` is the access's place in the lists of the config.
#pragma once

#include <hone/tile/team.cuh>

namespace hone {
namespace detail {

template <int Bytes>
struct BitsOf;
template <>
struct BitsOf<1> : Same<uint8_t> {};
template <>
struct BitsOf<2> : Same<uint16_t> {};
template <>
struct BitsOf<4> : Same<uint32_t> {};
template <>
struct BitsOf<8> : Same<uint64_t> {};
template <>
struct BitsOf<16> : Same<uint4> {};
template <int Bytes>
using Bits = typename BitsOf<Bytes>::Result;

template <class To, class From>
__device__ __forceinline__ To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T, class Other>
constexpr bool is_dtype = DTypeNumber<T>::value == DTypeNumber<Other>::value;

template <class T, bool IsNarrow = (DTypeNumber<T>::value >= DTypeNumber<__half>::value && sizeof(T) < 4)>
struct WideOf : Same<T> {};
template <class T>
struct WideOf<T, true> : Same<float> {};

/// What `indexing` comes to on this device.
template <int Access>
constexpr Indexing indexing = config::indexing[Access] == Indexing::tensor_descriptor && HONE_TILE_ARCH < 900
                                  ? Indexing::block_ptr
                                  : config::indexing[Access];

template <int Access>
constexpr EvictionPolicy eviction =
    HONE_TILE_ARCH >= 800 ? config::load_eviction_policies[Access] : EvictionPolicy::none;

#if HONE_TILE_ARCH >= 800
template <EvictionPolicy Policy>
__device__ __forceinline__ uint64_t l2_policy() {
  uint64_t policy;
  if constexpr (Policy == EvictionPolicy::first) {
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  } else if constexpr (Policy == EvictionPolicy::last) {
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  } else {
    asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  }
  return policy;
}

#define HONE_LOAD(type, to, ...)                                                                     \
  if constexpr (Policy == EvictionPolicy::first) {                                                   \
    asm volatile("ld.global.L1::evict_first.L2::cache_hint." type " " to : __VA_ARGS__ : HONE_FROM); \
  } else {                                                                                           \
    asm volatile("ld.global.L1::evict_last.L2::cache_hint." type " " to : __VA_ARGS__ : HONE_FROM);  \
  }
#define HONE_FROM "l"(__cvta_generic_to_global(from)), "l"(l2_policy<Policy>()) : "memory"

template <EvictionPolicy Policy, int Bytes>
__device__ __forceinline__ Bits<Bytes> load_with(const void* from) {
  if constexpr (Bytes == 1) {
    uint16_t bits;
    HONE_LOAD("u8", "%0, [%1], %2;", "=h"(bits))
    return bits;
  } else {
    Bits<Bytes> bits;
    if constexpr (Bytes == 2) HONE_LOAD("b16", "%0, [%1], %2;", "=h"(bits))
    if constexpr (Bytes == 4) HONE_LOAD("b32", "%0, [%1], %2;", "=r"(bits))
    if constexpr (Bytes == 8) HONE_LOAD("b64", "%0, [%1], %2;", "=l"(bits))
    if constexpr (Bytes == 16)
      HONE_LOAD("v4.b32", "{%0, %1, %2, %3}, [%4], %5;", "=r"(bits.x), "=r"(bits.y), "=r"(bits.z),
                "=r"(bits.w))
    return bits;
  }
}
#undef HONE_FROM
#undef HONE_LOAD
#endif

template <int Access, int Bytes>
__device__ __forceinline__ Bits<Bytes> load_bits(const void* from) {
#if HONE_TILE_ARCH >= 800
  if constexpr (eviction<Access> != EvictionPolicy::none) return load_with<eviction<Access>, Bytes>(from);
#endif
  return *static_cast<const Bits<Bytes>*>(from);
}

/// Element `i` of those that `word` holds.
template <class T>
__device__ __forceinline__ typename WideOf<T>::Result unpack(Bits<sizeof(T) <= 4 ? 4 : 8> word, int i) {
  if constexpr (is_dtype<T, __nv_bfloat16>) {
    return __uint_as_float(i == 0 ? word << 16 : word & 0xffff0000);
  } else {
    return typename WideOf<T>::Result(bits_as<T>(Bits<sizeof(T)>(word >> i * 8 * sizeof(T))));
  }
}

}  // namespace detail

/// What to compute in: `float` for the narrow floats, else `T`.
template <class T>
using Wide = typename detail::WideOf<T>::Result;

/// One thread's share of a row or a tile.
template <class T, int Size>
struct Values {
  static constexpr int size = Size;

  __device__ __forceinline__ T& operator[](int i) { return items[i]; }
  __device__ __forceinline__ const T& operator[](int i) const { return items[i]; }

  T items[Size];
};

/// `*from`, which is in global memory, with the access's eviction policy.
template <int Access, class T>
__device__ __forceinline__ T load(const T* from) {
  static_assert(alignof(T) == sizeof(T), "hone::load takes a type of 1 to 16 bytes, aligned to its size");
  return detail::bits_as<T>(detail::load_bits<Access, sizeof(T)>(from));
}

/// The bits of `T(first)` and `T(second)` side by side. A GPU converts a pair of narrow floats at once.
template <class T>
__device__ __forceinline__ detail::Bits<2 * sizeof(T)> pack(Wide<T> first, Wide<T> second) {
  static_assert(sizeof(T) <= 4, "hone::pack takes a type of at most 4 bytes");
  using One = detail::Bits<sizeof(T)>;
  detail::Bits<2 * sizeof(T)> pair;
#if HONE_TILE_ARCH >= 800
  if constexpr (detail::is_dtype<T, __nv_bfloat16>) {
    asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    return pair;
  } else if constexpr (detail::is_dtype<T, __half>) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second));
    return pair;
  }
#endif
#if HONE_TILE_ARCH >= 890
  if constexpr (detail::is_dtype<T, __nv_fp8_e4m3>) {
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;" : "=h"(pair) : "f"(first), "f"(second));
    return pair;
  } else if constexpr (detail::is_dtype<T, __nv_fp8_e5m2>) {
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %2, %1;" : "=h"(pair) : "f"(first), "f"(second));
    return pair;
  }
#endif
  pair = detail::bits_as<One>(T(second));
  return pair << 8 * sizeof(T) | detail::bits_as<One>(T(first));
}

}  // namespace hone
