// Bits, casts, and loads and stores with cache hints.
#pragma once

inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __double2hiint(double x) { return static_cast<int>(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return static_cast<int>(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
  return __builtin_bit_cast(double, static_cast<uint64_t>(high) << 32 | static_cast<unsigned>(low));
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
inline unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = static_cast<uint64_t>(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> (selector >> 4 * i & 7) * 8 & 0xFF) << 8 * i;
  return result;
}
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<uint64_t>(high) << 32 | low) << (shift < 32 ? shift : 32) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<uint64_t>(high) << 32 | low) >> (shift < 32 ? shift : 32);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift & 31);
}

inline int __mulhi(int x, int y) { return static_cast<int64_t>(x) * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return static_cast<uint64_t>(x) * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return static_cast<__int128>(x) * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return static_cast<unsigned __int128>(x) * y >> 64;
}
inline int __mul24(int x, int y) { return static_cast<int64_t>(x << 8 >> 8) * (y << 8 >> 8); }
inline unsigned __umul24(unsigned x, unsigned y) { return (x & 0xFFFFFF) * (y & 0xFFFFFF); }
inline int __hadd(int x, int y) { return (static_cast<int64_t>(x) + y) >> 1; }
inline int __rhadd(int x, int y) { return (static_cast<int64_t>(x) + y + 1) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (static_cast<uint64_t>(x) + y) >> 1; }
inline unsigned __urhadd(unsigned x, unsigned y) { return (static_cast<uint64_t>(x) + y + 1) >> 1; }
inline unsigned __usad(unsigned x, unsigned y, unsigned sum) { return (x > y ? x - y : y - x) + sum; }
inline unsigned __sad(int x, int y, unsigned sum) { return __usad(x ^ 0x80000000, y ^ 0x80000000, sum); }
inline int __dp4a(int x, int y, int sum) {
  unsigned total = sum;
  for (int i = 0; i < 32; i += 8) total += static_cast<int8_t>(x >> i) * static_cast<int8_t>(y >> i);
  return total;
}
inline unsigned __dp4a(unsigned x, unsigned y, unsigned sum) {
  for (int i = 0; i < 32; i += 8) sum += (x >> i & 0xFF) * (y >> i & 0xFF);
  return sum;
}

namespace hone {
namespace detail {

enum class Rounding { rn, rz, ru, rd };

/// Given the bits of the number nearest to an exact one, and which side of it that lies on, the bits
/// that `mode` asks for.
template <class Bits>
Bits redirect(Rounding mode, Bits nearest, bool is_above, bool is_below) {
  const bool negative = nearest >> (8 * sizeof(Bits) - 1) != 0;
  const bool down = mode == Rounding::rd || (mode == Rounding::rz && !negative);
  if (mode == Rounding::rn || !(down ? is_above : is_below)) return nearest;
  return down == negative ? nearest + 1 : nearest - 1;
}

template <class Float, class Bits, class Exact>
Float convert_rounding(Rounding mode, Exact exact) {
  const auto nearest = static_cast<Float>(exact);
  const auto bits = __builtin_bit_cast(Bits, nearest);
  // A long double holds every 64-bit integer.
  const long double rounded = nearest;
  return __builtin_bit_cast(Float, redirect(mode, bits, rounded > exact, rounded < exact));
}

}  // namespace detail
}  // namespace hone

// The compiler makes casts to integers saturate, as the GPU's do.
#define HONE_TO_INTEGER(name, Integer, Float, suffix)                                           \
  inline Integer name##_rn(Float x) { return static_cast<Integer>(__builtin_rint##suffix(x)); } \
  inline Integer name##_rz(Float x) { return static_cast<Integer>(x); }                         \
  inline Integer name##_ru(Float x) { return static_cast<Integer>(__builtin_ceil##suffix(x)); } \
  inline Integer name##_rd(Float x) { return static_cast<Integer>(__builtin_floor##suffix(x)); }
// Templates, so that they cost nothing unless used.
#define HONE_DIRECTED(name, mode, Float, Bits, From)                                      \
  template <class Result = Float>                                                         \
  Result name##_##mode(From x) {                                                          \
    return hone::detail::convert_rounding<Result, Bits>(hone::detail::Rounding::mode, x); \
  }
#define HONE_TO_FLOAT(name, Float, Bits, From)                     \
  inline Float name##_rn(From x) { return static_cast<Float>(x); } \
  HONE_DIRECTED(name, rz, Float, Bits, From)                       \
  HONE_DIRECTED(name, ru, Float, Bits, From)                       \
  HONE_DIRECTED(name, rd, Float, Bits, From)
#define HONE_CONVERSIONS(name, Integer)                     \
  HONE_TO_INTEGER(__float2##name, Integer, float, f)        \
  HONE_TO_INTEGER(__double2##name, Integer, double, )       \
  HONE_TO_FLOAT(__##name##2float, float, uint32_t, Integer) \
  HONE_TO_FLOAT(__##name##2double, double, uint64_t, Integer)
HONE_CONVERSIONS(int, int)
HONE_CONVERSIONS(uint, unsigned)
HONE_CONVERSIONS(ll, long long)
HONE_CONVERSIONS(ull, unsigned long long)
HONE_TO_FLOAT(__double2float, float, uint32_t, double)
#undef HONE_CONVERSIONS
#undef HONE_TO_FLOAT
#undef HONE_DIRECTED
#undef HONE_TO_INTEGER

#define HONE_LOAD(name)              \
  template <class Value>             \
  Value name(const Value* address) { \
    return *address;                 \
  }
#define HONE_STORE(name)                                                            \
  template <class Value>                                                            \
  void name(Value* address, typename hone::detail::Identity<Value>::Result value) { \
    *address = value;                                                               \
  }
HONE_LOAD(__ldg)
HONE_LOAD(__ldca)
HONE_LOAD(__ldcg)
HONE_LOAD(__ldcs)
HONE_LOAD(__ldlu)
HONE_STORE(__stwb)
HONE_STORE(__stcg)
HONE_STORE(__stcs)
HONE_STORE(__stwt)
#undef HONE_STORE
#undef HONE_LOAD

template <class Value>
Value __ldcv(const Value* address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *address;
}
