// Sines, cosines, tangents and their inverses. See support.cuh.
#pragma once

namespace hone::detail {

/// sin(r) for |r| <= pi/2, to 2^-35.3 of itself; negated if the lowest bit of `shifted` is set.
__forceinline__ float signed_sine(double r, double shifted) {
  const double sine = r * polynomial(r * r, 1.0, -0x1.5555554765d0cp-3, 0x1.11110c4906ad7p-7,
                                     -0x1.a017d94c0b9b6p-13, 0x1.7170750e1d51p-19, -0x1.9a6787ceb4a16p-26);
  return static_cast<float>(from_bits(bits_of(sine) ^ bits_of(shifted) << 63));
}

/// x - n * pi. The first product is exact up to `largest_angle`.
__forceinline__ double less_half_turns(double x, double n) {
  return x - n * 0x1.921fb54p1 - n * 0x1.10b4611a62633p-29;
}
constexpr float largest_angle = 0x1p24f;

// Out of line, so that nothing computes them ahead of the branch.
__attribute__((noinline, cold)) inline float sine_of_huge(float x) { return __builtin_sin(x); }
__attribute__((noinline, cold)) inline float cosine_of_huge(float x) { return __builtin_cos(x); }

/// sin(2 pi t) for |t| <= 1/4, to 2^-25.1 of itself.
__forceinline__ float sine_of_turns(float t) {
  return t * polynomial(t * t, 0x1.921fb6p2f, -0x1.4abbeep5f, 0x1.466ee4p6f, -0x1.32e03cp6f, 0x1.466de4p5f);
}

/// The angle in turns, from -1/2 to 1/2.
__forceinline__ float turns(float x) {
  const float all = x * static_cast<float>(0.5 / pi);
  return all - __builtin_rintf(all);
}

}  // namespace hone::detail

__forceinline__ float sinf(float x) {
  using namespace hone::detail;
  const double shifted = x * (1 / pi) + double_rounder;
  const float near = signed_sine(less_half_turns(x, shifted - double_rounder), shifted);
  return __builtin_expect(__builtin_fabsf(x) > largest_angle, 0) ? sine_of_huge(x) : near;
}

__forceinline__ float cosf(float x) {
  using namespace hone::detail;
  const double shifted = x * (1 / pi) + 0.5 + double_rounder;
  const float near = signed_sine(less_half_turns(x, shifted - double_rounder - 0.5), shifted);
  return __builtin_expect(__builtin_fabsf(x) > largest_angle, 0) ? cosine_of_huge(x) : near;
}

__forceinline__ float tanf(float x) { return sinf(x) / cosf(x); }
__forceinline__ void sincosf(float x, float* sine, float* cosine) { *sine = sinf(x), *cosine = cosf(x); }

__forceinline__ float __sinf(float x) {
  using namespace hone::detail;
  const float t = turns(x);
  return sine_of_turns(pick(__builtin_fabsf(t) > 0.25f, __builtin_copysignf(0.5f, t) - t, t));
}
__forceinline__ float __cosf(float x) {
  return hone::detail::sine_of_turns(0.25f - __builtin_fabsf(hone::detail::turns(x)));
}
__forceinline__ float __tanf(float x) { return __sinf(x) / __cosf(x); }
__forceinline__ void __sincosf(float x, float* sine, float* cosine) {
  *sine = __sinf(x), *cosine = __cosf(x);
}

// A float beyond the clamp is an even number, and `x - x` keeps infinities from passing for one.
__forceinline__ float sinpif(float x) {
  using namespace hone::detail;
  const double turns = clamp(x, -0x1p30f, 0x1p30f) + (x - x), shifted = turns + double_rounder;
  const float sine = signed_sine((turns - (shifted - double_rounder)) * pi, shifted);
  return pick(sine == 0, x * 0, sine);
}
__forceinline__ float cospif(float x) {
  using namespace hone::detail;
  const double turns = clamp(x, -0x1p30f, 0x1p30f) + (x - x) + 0.5, shifted = turns + double_rounder;
  return signed_sine((turns - (shifted - double_rounder)) * pi, shifted) + 0.0f;
}
__forceinline__ void sincospif(float x, float* sine, float* cosine) {
  *sine = sinpif(x), *cosine = cospif(x);
}

namespace hone::detail {

/// atan2, with a float's precision.
__forceinline__ float angle(double y, double x) {
  const double height = __builtin_fabs(y), width = __builtin_fabs(x);
  const bool is_steep = height > width;
  const double quotient = pick(is_steep, width, height) / pick(is_steep, height, width);
  const double t = pick(height == width, pick(height == 0, 0.0, 1.0), quotient);
  // atan(t) / t for 0 <= t <= 1, to 2^-28.5 of itself.
  const double least =
      t * polynomial(t * t, 1.0, -0x1.55553e5a49a25p-2, 0x1.9991fd2931913p-3, -0x1.2421b55f91f19p-3,
                     0x1.c09a01327c8ccp-4, -0x1.58349b70a561cp-4, 0x1.daca0d1ae2c4bp-5, -0x1.fed1bb7992bdfp-6,
                     0x1.65a6c7e01635bp-7, -0x1.d630bffba2f3ep-10);
  const double acute = pick(is_steep, pi / 2 - least, least);
  return static_cast<float>(__builtin_copysign(pick(bits_of(x) >> 63 != 0, pi - acute, acute), y));
}

__forceinline__ double other_leg(double x) { return __builtin_sqrt(1 - x * x); }

}  // namespace hone::detail

__forceinline__ float atan2f(float y, float x) { return hone::detail::angle(y, x); }
__forceinline__ float atanf(float x) { return hone::detail::angle(x, 1); }
__forceinline__ float asinf(float x) { return hone::detail::angle(x, hone::detail::other_leg(x)); }
__forceinline__ float acosf(float x) { return hone::detail::angle(hone::detail::other_leg(x), x); }
