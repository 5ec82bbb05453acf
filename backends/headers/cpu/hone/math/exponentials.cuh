// Exponentials, and the functions that are made of one. See support.cuh.
#pragma once

namespace hone::detail {

/// Rounders that also add twice the exponent's bias, as `scale` expects.
constexpr float float_scaler = float_rounder + 2 * 127;
constexpr double double_scaler = double_rounder + 2 * 1023;

/// x * 2^n, given n plus a scaler. Two factors reach overflow and the denormals with one rounding.
__forceinline__ float scale(float x, float shifted) {
  const uint32_t both = bits_of(shifted), first = both >> 1;
  return x * from_bits(first << 23) * from_bits((both - first) << 23);
}
__forceinline__ double scale(double x, double shifted) {
  const uint64_t both = bits_of(shifted), first = both >> 1;
  return x * from_bits(first << 52) * from_bits((both - first) << 52);
}

/// 2^x = power * (1 + excess), with digits to spare for a float.
struct WidePower {
  double power, excess;

  __forceinline__ double value() const { return power * excess + power; }
  __forceinline__ double less_one() const { return power * excess + (power - 1); }
};

__forceinline__ WidePower wide_exp2(double x) {
  x = clamp(x, -200.0, 200.0);
  const double shifted = x + (double_rounder + 1023), r = x - (shifted - (double_rounder + 1023));
  // (2^r - 1) / r for |r| <= 1/2, to 2^-32.0 of itself.
  return {
      from_bits(bits_of(shifted) << 52),
      r * polynomial(r, 0x1.62e42fefd330ap-1, 0x1.ebfbe0452fd2dp-3, 0x1.c6b08cb14ce04p-5, 0x1.3b2a1c36b45p-7,
                     0x1.5d88bddeeda58p-10, 0x1.443f61b30345p-13, 0x1.ffcb94221cc77p-17)};
}

/// As accurate as the GPU's instruction.
__forceinline__ float quick_exp2(float x) {
  x = clamp(x, -151.0f, 129.0f);
  const float shifted = x + float_scaler, r = x - (shifted - float_scaler);
  // 2^r for |r| <= 1/2, to 2^-23.4 of itself.
  return scale(
      polynomial(r, 1.0f, 0x1.62e42ap-1f, 0x1.ebf9c2p-3f, 0x1.c6b6dap-5f, 0x1.3ce8b2p-7f, 0x1.5bd974p-10f),
      shifted);
}

}  // namespace hone::detail

__forceinline__ float expf(float x) {
  using namespace hone::detail;
  x = clamp(x, -105.0f, 89.0f);
  const float shifted = x * static_cast<float>(log2_e) + float_scaler, n = shifted - float_scaler;
  const float r = x - n * ln2_high_float - n * ln2_low_float;
  // e^r for |r| <= log(2) / 2, to 2^-28.2 of itself.
  return scale(polynomial(r, 1.0f, 1.0f, 0x1.fffffcp-2f, 0x1.555492p-3f, 0x1.5558b6p-5f, 0x1.1239a2p-7f,
                          0x1.6a4742p-10f),
               shifted);
}

__forceinline__ float exp2f(float x) {
  using namespace hone::detail;
  x = clamp(x, -151.0f, 129.0f);
  const float shifted = x + float_scaler, r = x - (shifted - float_scaler);
  // 2^r for |r| <= 1/2, to 2^-28.3 of itself.
  return scale(polynomial(r, 1.0f, 0x1.62e43p-1f, 0x1.ebfbdcp-3f, 0x1.c6af7cp-5f, 0x1.3b2dep-7f,
                          0x1.5f082ep-10f, 0x1.416b4cp-13f),
               shifted);
}

__forceinline__ float exp10f(float x) {
  return static_cast<float>(hone::detail::wide_exp2(x * hone::detail::log2_10).value());
}

__forceinline__ float expm1f(float x) {
  using namespace hone::detail;
  return __builtin_copysignf(static_cast<float>(wide_exp2(x * log2_e).less_one()), x);
}

__forceinline__ double exp(double x) {
  using namespace hone::detail;
  x = clamp(x, -746.0, 710.0);
  const double shifted = x * log2_e + double_scaler, n = shifted - double_scaler;
  const double rough = x - n * ln2_high, r = rough - n * ln2_low;
  // (e^r - 1 - r) / r^2 for |r| <= log(2) / 2, for a relative error of 2^-57.9 in e^r.
  const double curvature =
      polynomial(r, 0x1.000000000000ap-1, 0x1.5555555555508p-3, 0x1.555555555074ep-5, 0x1.11111111253f1p-7,
                 0x1.6c16c1845342fp-10, 0x1.a01a01348a151p-13, 0x1.a01999b7a8a2ep-16, 0x1.71df133230d35p-19,
                 0x1.28adb6f7c3b79p-22, 0x1.ad9745e673a3ap-26);
  const double line = 1 + r, lost = (1 - line + r) + (rough - r - n * ln2_low);
  return scale(line + (r * r * curvature + lost), shifted);
}

__forceinline__ float sinhf(float x) {
  using namespace hone::detail;
  const double excess = wide_exp2(__builtin_fabsf(x) * log2_e).less_one();
  return __builtin_copysignf(static_cast<float>(0.5 * (excess + excess / (excess + 1))), x);
}

__forceinline__ float coshf(float x) {
  using namespace hone::detail;
  const double half = wide_exp2(__builtin_fabsf(x) * log2_e - 1).value();
  return static_cast<float>(half + 0.25 / half);
}

__forceinline__ float tanhf(float x) {
  using namespace hone::detail;
  const float size = __builtin_fabsf(x), z = x * x;
  // (tanh(x) / x - 1) / x^2 for |x| <= 5/8, for a relative error of 2^-27.7.
  const float rest =
      polynomial(z, -0x1.555532p-2f, 0x1.1106f6p-3f, -0x1.b835a4p-5f, 0x1.51f8cep-6f, -0x1.750ce2p-8f);
  const float far = 1 - 2 / (exp2f(size * static_cast<float>(2 * log2_e)) + 1);
  return __builtin_copysignf(pick(size < 0.625f, size * z * rest + size, far), x);
}

__forceinline__ float erff(float x) {
  using namespace hone::detail;
  const float size = clamp(__builtin_fabsf(x), 0.0f, 4.0f);
  // erf(x) / x - 1 for |x| <= 1, to 2^-29.6.
  const float rest = polynomial(x * x, 0x1.06eba8p-3f, -0x1.81274p-2f, 0x1.ce2d5p-4f, -0x1.b7fe9p-6f,
                                0x1.542e1p-8f, -0x1.a50b0ep-11f, 0x1.4c345p-14f);
  // log2(erfc(x)) for 1 <= x <= 4, for an error of 2^-27.7 in erfc.
  const float tail = polynomial(size - 1, -0x1.558eaep1f, -0x1.e75308p1f, -0x1.37661ap0f, -0x1.e90d64p-5f,
                                0x1.c8fba2p-7f, -0x1.37844cp-9f, 0x1.99ebb6p-13f);
  return __builtin_copysignf(pick(size < 1, size * rest + size, 1 - quick_exp2(tail)), x);
}

__forceinline__ float powf(float x, float y) {
  using namespace hone::detail;
  constexpr float infinity = __builtin_inff();
  const float base = __builtin_fabsf(x);
  const double logarithm = finish_logarithm<double>(base, wide_log2(base));
  const float size = pick((base == 1) & (y == y), 1.0f, static_cast<float>(wide_exp2(y * logarithm).value()));
  const bool is_whole = __builtin_truncf(y) == y;
  const bool is_odd = is_whole & (__builtin_truncf(y * 0.5f) != y * 0.5f);
  float result = pick(is_odd, __builtin_copysignf(size, x), size);
  result = pick((x < 0) & (x > -infinity) & !is_whole, __builtin_nanf(""), result);
  result = pick((x == 1) | (y == 0), 1.0f, result);
  // These exponents are often constants, and then all of the above folds away.
  return pick(y == 2, x * x, pick(y == 3, x * x * x, result));
}

__forceinline__ float cbrtf(float x) {
  using namespace hone::detail;
  const float size = __builtin_fabsf(x);
  const double logarithm = finish_logarithm<double>(size, wide_log2(size));
  return __builtin_copysignf(static_cast<float>(wide_exp2(logarithm * (1.0 / 3)).value()), x);
}

__forceinline__ float __expf(float x) {
  return hone::detail::quick_exp2(x * static_cast<float>(hone::detail::log2_e));
}
__forceinline__ float __exp10f(float x) {
  return hone::detail::quick_exp2(x * static_cast<float>(hone::detail::log2_10));
}
__forceinline__ float __powf(float x, float y) { return hone::detail::quick_exp2(y * __log2f(x)); }
__forceinline__ float __tanhf(float x) { return tanhf(x); }
