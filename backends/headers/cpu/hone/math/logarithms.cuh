// Logarithms. See support.cuh.
#pragma once

namespace hone::detail {

/// 2^exponent * (1 + fraction), where 1 + fraction lies between the square roots of 1/2 and 2.
template <class Float>
struct Split {
  Float exponent, fraction;
};

__forceinline__ Split<float> split_normal(float x) {
  constexpr uint32_t root_of_half = 0x3F3504F3;
  const uint32_t above = bits_of(x) - root_of_half;
  return {static_cast<float>(static_cast<int>(above) >> 23),
          from_bits((above & 0x7FFFFF) + root_of_half) - 1};
}

/// Of a positive, finite number.
__forceinline__ Split<float> split(float x) {
  const bool is_denormal = x < 0x1p-126f;
  const Split<float> scaled = split_normal(pick(is_denormal, x * 0x1p23f, x));
  return {scaled.exponent - pick(is_denormal, 23.0f, 0.0f), scaled.fraction};
}

__forceinline__ Split<double> split(double x) {
  constexpr uint64_t root_of_half = 0x3FE6A09E667F3BCD;
  const bool is_denormal = x < 0x1p-1022;
  const uint64_t above = bits_of(pick(is_denormal, x * 0x1p52, x)) + (bits_of(1.0) - root_of_half);
  // Before AVX-512, vectors cannot convert 64-bit integers.
  const double exponent = from_bits(above >> 52 | bits_of(0x1p52)) - (0x1p52 + 1023);
  return {exponent - pick(is_denormal, 52.0, 0.0),
          from_bits((above & ((1ULL << 52) - 1)) + root_of_half) - 1};
}

/// The logarithm of `x`, given what it is if `x` is positive and finite.
template <class Float>
__forceinline__ Float finish_logarithm(Float x, Float ordinary) {
  constexpr Float infinity = __builtin_inff();
  return pick(x <= 0, pick<Float>(x == 0, -infinity, __builtin_nanf("")), pick(x < infinity, ordinary, x));
}

/// (log(1 + f) - f) / f^2, for a relative error of 2^-27.8 in the logarithm.
__forceinline__ float log_curvature(float f) {
  return polynomial(f, -0x1.fffff8p-2f, 0x1.55555p-2f, -0x1.000438p-2f, 0x1.99a428p-3f, -0x1.542402p-3f,
                    0x1.226b2ap-3f, -0x1.0f4f0ep-3f, 0x1.087e6p-3f, -0x1.383ebcp-4f);
}

/// Of a positive, finite float, with digits to spare.
__forceinline__ double wide_log2(float x) {
  const auto [exponent, fraction] = split(x);
  const double s = fraction / (2.0 + fraction);
  // log2((1 + s) / (1 - s)) / s, to 2^-37.8 of itself.
  return s * polynomial(s * s, 0x1.71547652bee76p1, 0x1.ec709d1240dbcp-1, 0x1.2777804794663p-1,
                        0x1.a58d605782cabp-2, 0x1.5ceb0423db005p-2) +
         exponent;
}

}  // namespace hone::detail

__forceinline__ float logf(float x) {
  using namespace hone::detail;
  const auto [exponent, f] = split(x);
  const float small = f * f * log_curvature(f) + exponent * ln2_low_float;
  return finish_logarithm(x, exponent * ln2_high_float + (f + small));
}

__forceinline__ float log1pf(float x) {
  using namespace hone::detail;
  const float sum = 1 + x, lost = (x - (sum - 1)) / sum;
  const auto [exponent, f] = split_normal(sum);
  const float small = f * f * log_curvature(f) + (exponent * ln2_low_float + lost);
  return pick(__builtin_fabsf(x) < 0x1p-24f, x,
              finish_logarithm(sum, exponent * ln2_high_float + (f + small)));
}

__forceinline__ float log2f(float x) {
  using namespace hone::detail;
  const auto [exponent, f] = split(x);
  // log2(1 + f) / f - 3/2, for a relative error of 2^-27.7. The rest of the sum is exact.
  const float rest =
      polynomial(f, -0x1.d57136p-5f, -0x1.71547p-1f, 0x1.ec70a4p-2f, -0x1.715b06p-2f, 0x1.277b84p-2f,
                 -0x1.ea9a9cp-3f, 0x1.a359cp-3f, -0x1.88ce3ap-3f, 0x1.7bc70cp-3f, -0x1.b6e8d8p-4f);
  return finish_logarithm(x, exponent + (f + (f * rest + f * 0.5f)));
}

__forceinline__ float log10f(float x) {
  using namespace hone::detail;
  return finish_logarithm(x, static_cast<float>(wide_log2(x) * (1 / log2_10)));
}

__forceinline__ float __log2f(float x) {
  using namespace hone::detail;
  const auto [exponent, f] = split(x);
  // log2(1 + f) / f, for an error of 2^-23.9 in the logarithm.
  const float slope = polynomial(f, 0x1.715472p0f, -0x1.71558cp-1f, 0x1.ec7b26p-2f, -0x1.70c6aap-2f,
                                 0x1.259ebap-2f, -0x1.ff4b08p-3f, 0x1.e48f1ep-3f, -0x1.2c22bep-3f);
  return finish_logarithm(x, f * slope + exponent);
}
__forceinline__ float __logf(float x) { return __log2f(x) * 0.6931471805599453f; }
__forceinline__ float __log10f(float x) { return __log2f(x) * 0.3010299956639812f; }

__forceinline__ double log(double x) {
  using namespace hone::detail;
  const auto [exponent, f] = split(x);
  const double s = f / (2 + f), z = s * s;
  // log((1 + s) / (1 - s)) / s - 2, to 2^-58.5.
  const double rest =
      z * polynomial(z, 0x1.5555555555592p-1, 0x1.999999997ff09p-2, 0x1.24924941e2d8p-2, 0x1.c71c5212b09dp-3,
                     0x1.74663d548e305p-3, 0x1.39a1dcd3189b4p-3, 0x1.2f0440ec3192ap-3);
  // 2s = f - fs, which keeps the rounding of s out of the largest term.
  return finish_logarithm(x, exponent * ln2_high + (f + (s * (rest - f) + exponent * ln2_low)));
}
