// Sines, cosines and tangents. See support.cuh.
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
