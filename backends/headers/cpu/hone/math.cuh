// The math library. The C functions are the host's; backends/cpu/compiler/refusals.cpp lists them too.
#pragma once

// Only within an expression, so that a result is the same whatever surrounds the call.
#pragma float_control(push)
#pragma clang fp contract(on) reciprocal(off)
#include "math/support.cuh"

#include "math/logarithms.cuh"

#include "math/exponentials.cuh"
#include "math/trigonometry.cuh"
#pragma float_control(pop)

#define HONE_OVERLOADS(Result, FloatResult, name)                    \
  inline FloatResult name(float x) { return name##f(x); }            \
  template <class Integer>                                           \
  hone::detail::If<__is_integral(Integer), Result> name(Integer x) { \
    return name(static_cast<double>(x));                             \
  }
#define HONE_UNARY(Result, FloatResult, name) \
  extern "C" Result name(double x);           \
  extern "C" FloatResult name##f(float x);    \
  HONE_OVERLOADS(Result, FloatResult, name)
#define HONE_OWN_FLOAT(name)        \
  extern "C" double name(double x); \
  HONE_OVERLOADS(double, float, name)
#define HONE_REAL(name) HONE_UNARY(double, float, name)
#define HONE_BINARY(name)                                                                           \
  extern "C" double name(double x, double y);                                                       \
  extern "C" float name##f(float x, float y);                                                       \
  inline float name(float x, float y) { return name##f(x, y); }                                     \
  template <class Left, class Right>                                                                \
  hone::detail::If<__is_arithmetic(Left) && __is_arithmetic(Right), double> name(Left x, Right y) { \
    return name(static_cast<double>(x), static_cast<double>(y));                                    \
  }
#define HONE_WITH(name, Second)                \
  extern "C" double name(double x, Second y);  \
  extern "C" float name##f(float x, Second y); \
  inline float name(float x, Second y) { return name##f(x, y); }
// clang-format off
HONE_REAL(acos) HONE_REAL(acosh) HONE_REAL(asin) HONE_REAL(asinh) HONE_REAL(atan) HONE_REAL(atanh)
HONE_OWN_FLOAT(cos) HONE_OWN_FLOAT(cosh) HONE_OWN_FLOAT(sin) HONE_OWN_FLOAT(sinh) HONE_OWN_FLOAT(tan) HONE_OWN_FLOAT(tanh)
HONE_OVERLOADS(double, float, exp) HONE_OWN_FLOAT(exp2) HONE_OWN_FLOAT(exp10) HONE_OWN_FLOAT(expm1)
HONE_OVERLOADS(double, float, log) HONE_OWN_FLOAT(log2) HONE_OWN_FLOAT(log10) HONE_OWN_FLOAT(log1p) HONE_REAL(logb)
HONE_REAL(sqrt) HONE_REAL(cbrt) HONE_REAL(fabs) HONE_OWN_FLOAT(erf) HONE_REAL(erfc) HONE_REAL(lgamma) HONE_REAL(tgamma)
HONE_REAL(ceil) HONE_REAL(floor) HONE_REAL(trunc) HONE_REAL(round) HONE_REAL(rint) HONE_REAL(nearbyint)
HONE_UNARY(int, int, ilogb) HONE_UNARY(long, long, lrint) HONE_UNARY(long, long, lround)
HONE_UNARY(long long, long long, llrint) HONE_UNARY(long long, long long, llround)
HONE_BINARY(atan2) HONE_BINARY(copysign) HONE_BINARY(fdim) HONE_BINARY(fmax) HONE_BINARY(fmin) HONE_BINARY(fmod)
HONE_BINARY(hypot) HONE_BINARY(nextafter) HONE_BINARY(remainder)
HONE_WITH(ldexp, int) HONE_WITH(scalbn, int) HONE_WITH(frexp, int*)
#undef HONE_WITH
#undef HONE_BINARY
#undef HONE_REAL
#undef HONE_OWN_FLOAT
#undef HONE_UNARY
#undef HONE_OVERLOADS

extern "C" {
double pow(double x, double y);
double fma(double x, double y, double z);
float fmaf(float x, float y, float z);
double modf(double x, double* whole);
float modff(float x, float* whole);
double remquo(double x, double y, int* quotient);
float remquof(float x, float y, int* quotient);
}
// clang-format on
inline float fma(float x, float y, float z) { return fmaf(x, y, z); }
inline float modf(float x, float* whole) { return modff(x, whole); }
inline float remquo(float x, float y, int* quotient) { return remquof(x, y, quotient); }
inline float pow(float x, float y) { return powf(x, y); }
template <class Left, class Right>
hone::detail::If<__is_arithmetic(Left) && __is_arithmetic(Right), double> pow(Left x, Right y) {
  return pow(static_cast<double>(x), static_cast<double>(y));
}
inline float pow(float x, int y) { return powf(x, static_cast<float>(y)); }
inline double nan(const char*) { return __builtin_nan(""); }
inline float nanf(const char*) { return __builtin_nanf(""); }

// What CUDA has beyond C. The argument of sinpi and cospi is reduced exactly, so whole and half turns
// give exact zeros.
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float norm3df(float x, float y, float z) { return static_cast<float>(norm3d(x, y, z)); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline double normcdf(double x) { return erfc(x * -0.7071067811865476) / 2; }
inline double sinpi(double x) {
  const double turn = remainder(x, 2.0);
  return sin(3.141592653589793 * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}
inline double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2.0))); }
#define HONE_THROUGH_DOUBLE(name)                                                            \
  inline float name##f(float x) { return static_cast<float>(name(static_cast<double>(x))); } \
  inline float name(float x) { return name##f(x); }
HONE_THROUGH_DOUBLE(rcbrt)
HONE_THROUGH_DOUBLE(normcdf)
HONE_THROUGH_DOUBLE(sinpi)
HONE_THROUGH_DOUBLE(cospi)
#undef HONE_THROUGH_DOUBLE

#define HONE_PER_FLOAT(Float, suffix)                                                                     \
  inline bool isnan(Float x) { return __builtin_isnan(x); }                                               \
  inline bool isinf(Float x) { return __builtin_isinf(x); }                                               \
  inline bool isfinite(Float x) { return __builtin_isfinite(x); }                                         \
  inline bool signbit(Float x) { return __builtin_signbit(x); }                                           \
  inline Float abs(Float x) { return fabs(x); }                                                           \
  inline void sincos(Float x, Float* sine, Float* cosine) { *sine = sin(x), *cosine = cos(x); }           \
  inline void sincospi(Float x, Float* sine, Float* cosine) { *sine = sinpi(x), *cosine = cospi(x); }     \
  inline Float __##suffix##add_rn(Float x, Float y) { _Pragma("clang fp contract(off)") return x + y; }   \
  inline Float __##suffix##sub_rn(Float x, Float y) { _Pragma("clang fp contract(off)") return x - y; }   \
  inline Float __##suffix##mul_rn(Float x, Float y) { _Pragma("clang fp contract(off)") return x * y; }   \
  inline Float __##suffix##div_rn(Float x, Float y) { _Pragma("clang fp reciprocal(off)") return x / y; } \
  inline Float __##suffix##rcp_rn(Float x) { return __##suffix##div_rn(1, x); }                           \
  inline Float __##suffix##sqrt_rn(Float x) { return sqrt(x); }
HONE_PER_FLOAT(float, f)
HONE_PER_FLOAT(double, d)
#undef HONE_PER_FLOAT
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline float __frsqrt_rn(float x) { return static_cast<float>(rsqrt(static_cast<double>(x))); }

inline float __fdividef(float x, float y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

// The magnitude of the most negative integer is itself, as on the GPU.
inline int abs(int x) { return x < 0 ? 0U - x : x; }
inline long abs(long x) { return x < 0 ? 0UL - x : x; }
inline long long abs(long long x) { return x < 0 ? 0ULL - x : x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }

// Exactly CUDA's overloads, so that a call which is ambiguous there is ambiguous here.
#define HONE_ORDER(prefix, Result, Left, Right)                        \
  inline Result prefix##min(Left x, Right y) { return x < y ? x : y; } \
  inline Result prefix##max(Left x, Right y) { return x > y ? x : y; }
#define HONE_INTEGER_ORDER(Signed)                                \
  HONE_ORDER(, Signed, Signed, Signed)                            \
  HONE_ORDER(, unsigned Signed, unsigned Signed, unsigned Signed) \
  HONE_ORDER(, unsigned Signed, Signed, unsigned Signed)          \
  HONE_ORDER(, unsigned Signed, unsigned Signed, Signed)
#define HONE_FLOAT_ORDER(Result, Left, Right)                               \
  inline Result min(Left x, Right y) { return fmin(Result(x), Result(y)); } \
  inline Result max(Left x, Right y) { return fmax(Result(x), Result(y)); }
HONE_INTEGER_ORDER(int)
HONE_INTEGER_ORDER(long)
HONE_INTEGER_ORDER(long long)
HONE_ORDER(u, unsigned, unsigned, unsigned)
HONE_ORDER(ll, int64_t, int64_t, int64_t)
HONE_ORDER(ull, uint64_t, uint64_t, uint64_t)
HONE_FLOAT_ORDER(float, float, float)
HONE_FLOAT_ORDER(double, double, double)
HONE_FLOAT_ORDER(double, float, double)
HONE_FLOAT_ORDER(double, double, float)
#undef HONE_FLOAT_ORDER
#undef HONE_INTEGER_ORDER
#undef HONE_ORDER
