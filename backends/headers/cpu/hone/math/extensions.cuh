// What CUDA's math library has beyond C's.
#pragma once

namespace hone::detail {

// The rare functions are computed plainly, out of line, in a type with digits and range to spare.
constexpr long double root_of_pi = 1.772453850905516027298L, root_of_two = 1.414213562373095048802L;

__attribute__((noinline)) inline long double scaled_erfc(long double x) {
  if (!(x > 25)) return __builtin_expl(x * x) * __builtin_erfcl(x);
  // The asymptotic series.
  long double sum = 1;
  for (int odd = 15; odd > 0; odd -= 2) sum = 1 - sum * odd / (2 * x * x);
  return sum / (x * root_of_pi);
}

/// The x for which erf(x) is `value` and erfc(|x|) is `tail`; only the smaller of the two need be exact.
/// Both erf and log(erfc) are concave there, so that Newton's method closes in from one side.
inline long double invert_erf(long double value, long double tail) {
  if (!(tail > 0)) return value * (tail == 0 ? __builtin_inff() : __builtin_nanf(""));
  long double x = tail > 0.5 ? 0 : __builtin_sqrtl(-__builtin_logl(tail));
  for (int step = 0; step < 6; ++step) {
    x += root_of_pi / 2 *
         (tail > 0.5 ? (__builtin_fabsl(value) - __builtin_erfl(x)) * __builtin_expl(x * x)
                     : __builtin_logl(__builtin_erfcl(x) / tail) * scaled_erfc(x));
  }
  return __builtin_copysignl(x, value);
}

/// By its power series, whose terms all have one sign.
__attribute__((noinline)) inline double modified_bessel(int order, double x) {
  const long double half = clamp(x, -800.0, 800.0) / 2.0L;
  long double term = order == 0 ? 1 : half, sum = term;
  if (x != x) return x;
  for (int k = 1; term / sum > 0x1p-64; ++k) sum += term *= half * half / (k * (k + order));
  return static_cast<double>(sum);
}

/// An infinite coordinate outweighs a NaN.
template <class Wide, class Float>
Wide length(int count, const Float* coordinates) {
  Wide sum = 0;
  bool is_infinite = false;
  for (int i = 0; i < count; ++i) {
    sum += static_cast<Wide>(coordinates[i]) * coordinates[i];
    is_infinite |= isinf(coordinates[i]);
  }
  return pick<Wide>(is_infinite, __builtin_inff(), __builtin_elementwise_sqrt(sum));
}

}  // namespace hone::detail

#define HONE_RARE(name, ...)                                                                 \
  __attribute__((noinline)) inline double name(double x) {                                   \
    using namespace hone::detail;                                                            \
    return static_cast<double>(__VA_ARGS__);                                                 \
  }                                                                                          \
  inline float name##f(float x) { return static_cast<float>(name(static_cast<double>(x))); } \
  inline float name(float x) { return name##f(x); }
HONE_RARE(erfcx, scaled_erfc(x))
HONE_RARE(erfinv, invert_erf(x, 1.0L - fabs(x)))
HONE_RARE(erfcinv, invert_erf(1.0L - x, x > 1 ? 2 - x : x))
HONE_RARE(normcdfinv, root_of_two* invert_erf(2.0L * x - 1, 2 * (x > 0.5 ? 1 - x : x)))
HONE_RARE(cyl_bessel_i0, modified_bessel(0, x))
HONE_RARE(cyl_bessel_i1, modified_bessel(1, x))
#undef HONE_RARE

__attribute__((noinline)) inline double normcdf(double x) {
  return static_cast<double>(__builtin_erfcl(-x / hone::detail::root_of_two) / 2);
}
inline float normcdff(float x) { return static_cast<float>(erfc(x * -0.7071067811865476) / 2); }
inline float normcdf(float x) { return normcdff(x); }

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline float rsqrt(float x) { return rsqrtf(x); }
__attribute__((noinline)) inline double rcbrt(double x) {
  return static_cast<double>(1 / __builtin_cbrtl(x));
}
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline float rcbrt(float x) { return rcbrtf(x); }

#define HONE_LENGTHS(Float, Wide, f, attributes)                                        \
  attributes Float norm##f(int count, const Float* coordinates) {                       \
    return static_cast<Float>(hone::detail::length<Wide>(count, coordinates));          \
  }                                                                                     \
  attributes Float rnorm##f(int count, const Float* coordinates) {                      \
    return static_cast<Float>(1 / hone::detail::length<Wide>(count, coordinates));      \
  }                                                                                     \
  inline Float norm4d##f(Float x, Float y, Float z, Float w) {                          \
    const Float all[] = {x, y, z, w};                                                   \
    return norm##f(4, all);                                                             \
  }                                                                                     \
  inline Float rnorm4d##f(Float x, Float y, Float z, Float w) {                         \
    const Float all[] = {x, y, z, w};                                                   \
    return rnorm##f(4, all);                                                            \
  }                                                                                     \
  inline Float norm3d##f(Float x, Float y, Float z) { return norm4d##f(x, y, z, 0); }   \
  inline Float rnorm3d##f(Float x, Float y, Float z) { return rnorm4d##f(x, y, z, 0); } \
  inline Float rhypot##f(Float x, Float y) { return rnorm4d##f(x, y, 0, 0); }
HONE_LENGTHS(float, double, f, inline)
HONE_LENGTHS(double, long double, , __attribute__((noinline)) inline)
#undef HONE_LENGTHS

// The argument is reduced exactly, so that whole and half turns give exact zeros.
inline double sinpi(double x) {
  const double turn = remainder(x, 2.0);
  const double sine = sin(hone::detail::pi * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
  return sine == 0 ? x * 0 : sine;
}
inline double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2.0))); }
inline float sinpi(float x) { return sinpif(x); }
inline float cospi(float x) { return cospif(x); }
inline void sincos(double x, double* sine, double* cosine) { *sine = sin(x), *cosine = cos(x); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline void sincospi(double x, double* sine, double* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

inline float __fdividef(float x, float y) { return x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline double fdivide(double x, double y) { return x / y; }
inline float __saturatef(float x) {
  return hone::detail::pick(x > 0, hone::detail::pick(x < 1, x, 1.0f), 0.0f);
}
