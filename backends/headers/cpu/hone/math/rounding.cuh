// Arithmetic and conversions that name how they round.
#pragma once

enum cudaRoundMode { cudaRoundNearest, cudaRoundZero, cudaRoundPosInf, cudaRoundMinInf };

namespace hone {
namespace detail {

/// Numbered as by FLT_ROUNDS.
enum class Rounding { rz, rn, ru, rd };

enum class Operation { add, mul, div, sqrt, fma };

/// Out of line, so that no other arithmetic runs in the processor's changed mode.
template <Operation Which, class Float>
__attribute__((noinline)) Float directed(Rounding mode, Float x, Float y = 0, Float z = 0) {
#pragma STDC FENV_ACCESS ON
  __builtin_set_flt_rounds(static_cast<int>(mode));
  Float result;
  if constexpr (Which == Operation::add) result = x + y;
  if constexpr (Which == Operation::mul) result = x * y;
  if constexpr (Which == Operation::div) result = x / y;
  if constexpr (Which == Operation::sqrt && sizeof(Float) == 4) result = __builtin_sqrtf(x);
  if constexpr (Which == Operation::sqrt && sizeof(Float) == 8) result = __builtin_sqrt(x);
  if constexpr (Which == Operation::fma && sizeof(Float) == 4) result = __builtin_fmaf(x, y, z);
  if constexpr (Which == Operation::fma && sizeof(Float) == 8) result = __builtin_fma(x, y, z);
  __builtin_set_flt_rounds(static_cast<int>(Rounding::rn));
  return result;
}

/// Given the bits of the number nearest to an exact one, and which side of it that lies on, the bits
/// that `mode` asks for.
template <class Bits>
Bits redirect(Rounding mode, Bits nearest, bool is_above, bool is_below) {
  const bool negative = nearest >> (8 * sizeof(Bits) - 1) != 0;
  const bool down = (mode == Rounding::rd) | ((mode == Rounding::rz) & !negative);
  const bool moves = (mode != Rounding::rn) & pick(down, is_above, is_below);
  return nearest + pick(moves, pick(down == negative, 1, -1), 0);
}

template <class Float, class Bits, class Exact>
Float convert_rounding(Rounding mode, Exact exact) {
  const auto nearest = static_cast<Float>(exact);
  const auto bits = __builtin_bit_cast(Bits, nearest);
  // Only a long double holds every 64-bit integer.
  const auto rounded = [&] {
    if constexpr (__is_integral(Exact) && sizeof(Exact) == 8) {
      return static_cast<long double>(nearest);
    } else {
      return static_cast<double>(nearest);
    }
  }();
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
#define HONE_DIRECTED(name, mode, Float, Bits, From)                                     \
  inline Float name##_##mode(From x) {                                                   \
    return hone::detail::convert_rounding<Float, Bits>(hone::detail::Rounding::mode, x); \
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

// None of these is fused with a neighbour.
#define HONE_NEAREST(Float, f, fused)                            \
  inline Float __##f##add_rn(Float x, Float y) { return x + y; } \
  inline Float __##f##mul_rn(Float x, Float y) { return x * y; } \
  inline Float __##f##div_rn(Float x, Float y) { return x / y; } \
  inline Float __##f##sqrt_rn(Float x) { return sqrt(x); }       \
  inline Float __##fused##_rn(Float x, Float y, Float z) { return fma(x, y, z); }
#define HONE_CALL(operation, mode, ...) \
  hone::detail::directed<hone::detail::Operation::operation>(hone::detail::Rounding::mode, __VA_ARGS__)
#define HONE_DIRECTED(Float, f, fused, mode)                                              \
  inline Float __##f##add_##mode(Float x, Float y) { return HONE_CALL(add, mode, x, y); } \
  inline Float __##f##mul_##mode(Float x, Float y) { return HONE_CALL(mul, mode, x, y); } \
  inline Float __##f##div_##mode(Float x, Float y) { return HONE_CALL(div, mode, x, y); } \
  inline Float __##f##sqrt_##mode(Float x) { return HONE_CALL(sqrt, mode, x); }           \
  inline Float __##fused##_##mode(Float x, Float y, Float z) { return HONE_CALL(fma, mode, x, y, z); }
#define HONE_DERIVED(mode)                                                         \
  inline float __fsub_##mode(float x, float y) { return __fadd_##mode(x, -y); }    \
  inline double __dsub_##mode(double x, double y) { return __dadd_##mode(x, -y); } \
  inline float __frcp_##mode(float x) { return __fdiv_##mode(1, x); }              \
  inline double __drcp_##mode(double x) { return __ddiv_##mode(1, x); }            \
  inline float __fmaf_ieee_##mode(float x, float y, float z) { return __fmaf_##mode(x, y, z); }
#define HONE_MODE(mode) \
  HONE_DIRECTED(float, f, fmaf, mode) HONE_DIRECTED(double, d, fma, mode) HONE_DERIVED(mode)
HONE_NEAREST(float, f, fmaf)
HONE_NEAREST(double, d, fma)
HONE_DERIVED(rn)
HONE_MODE(rz)
HONE_MODE(ru)
HONE_MODE(rd)
#undef HONE_MODE
#undef HONE_DERIVED
#undef HONE_DIRECTED
#undef HONE_CALL
#undef HONE_NEAREST

inline float __frsqrt_rn(float x) { return static_cast<float>(rsqrt(static_cast<double>(x))); }
