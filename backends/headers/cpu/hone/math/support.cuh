// What the inline math functions are made of. They have no branch, call or table, so that threads can
// run them as the lanes of a vector; they keep CUDA's error bounds with or without fused multiply-adds.
//
// Each polynomial is a minimax fit to the function, interval and error named beside it, by Lawson's
// reweighted least squares on 300 Chebyshev points, with residuals in 45 digits. The coefficients were
// rounded from the lowest up, refitting the rest each time.
#pragma once

namespace hone::detail {

/// `?:` with both sides already computed, which leaves the optimizer no branch to keep.
template <class Value>
__forceinline__ Value pick(bool condition, Value if_true, Value if_false) {
  return condition ? if_true : if_false;
}

/// NaN passes through.
template <class Float>
__forceinline__ Float clamp(Float x, Float least, Float most) {
  x = x < least ? least : x;
  return x > most ? most : x;
}

/// The coefficients start with the constant.
template <class Float, class... Higher>
__forceinline__ Float polynomial(Float x, Float lowest, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return lowest;
  } else {
    return polynomial(x, higher...) * x + lowest;
  }
}

__forceinline__ uint32_t bits_of(float x) { return __builtin_bit_cast(uint32_t, x); }
__forceinline__ uint64_t bits_of(double x) { return __builtin_bit_cast(uint64_t, x); }
__forceinline__ float from_bits(uint32_t bits) { return __builtin_bit_cast(float, bits); }
__forceinline__ double from_bits(uint64_t bits) { return __builtin_bit_cast(double, bits); }

/// Adding one of these rounds a small number to an integer, and leaves that in the sum's lowest bits.
constexpr float float_rounder = 0x1.8p23f;
constexpr double double_rounder = 0x1.8p52;

/// The high parts end in zeros, so that their product with any exponent is exact.
constexpr float ln2_high_float = 0x1.62e4p-1f, ln2_low_float = 0x1.7f7d1cp-20f;
constexpr double ln2_high = 0x1.62e42fefa4p-1, ln2_low = -0x1.8432a1b0e2634p-43;
constexpr double log2_e = 1.4426950408889634, log2_10 = 3.321928094887362, pi = 3.141592653589793;

}  // namespace hone::detail
