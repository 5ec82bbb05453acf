// The fp8 dtypes that CUDA lacks, and the rounding that all narrow floats share. It is done on
// integers, so that no compiler flag can change it.
#pragma once

namespace hone {
namespace detail {

/// Narrows a number to a float whose last bit is set if anything was lost. Rounding that float to
/// fewer bits then gives what rounding the number itself would.
template <class Number>
__device__ inline float narrow_to_odd(Number value) {
  if constexpr (__is_class(Number) || sizeof(Number) < 4) {
    return static_cast<float>(value);
  } else {
    if constexpr (sizeof(Number) == 8 && static_cast<Number>(0.5) == static_cast<Number>(0)) {
      // A double cannot hold every 64-bit integer.
      const auto bits = static_cast<unsigned long long>(value);
      if (bits + (1ULL << 53) > (1ULL << 54) || (value > Number() && bits >> 63 != 0)) {
        value = static_cast<Number>((bits | ((bits & 0x7FF) + 0x7FF)) & ~0x7FFULL);
      }
    }
    const double exact = static_cast<double>(value);
    const float nearest = static_cast<float>(exact);
    const bool above = nearest > exact, below = nearest < exact;
    const float odd = __uint_as_float((__float_as_uint(nearest) - (above == (exact > 0) ? 1 : 0)) | 1);
    return above != below ? odd : nearest;
  }
}
__device__ inline float narrow_to_odd(float value) { return value; }

/// The exponent and mantissa fields nearest to the magnitude of `value`, ties to even, in a format
/// with no largest exponent.
template <int Mantissa, int Bias>
__device__ inline unsigned round_magnitude(float value) {
  const unsigned bits = __float_as_uint(value) & 0x7FFFFFFF;
  const int below_normal = 128 - Bias - static_cast<int>(bits >> 23);
  const bool subnormal = below_normal > 0;
  const unsigned wide = subnormal ? (bits & 0x7FFFFF) | 0x800000 : bits - ((127U - Bias) << 23);
  const int wanted = 23 - Mantissa + (subnormal ? below_normal : 0);
  const int shift = wanted < 31 ? wanted : 31;
  return (wide + (1U << (shift - 1)) - 1 + ((wide >> shift) & 1)) >> shift;
}

/// The value of such fields.
template <int Mantissa, int Bias>
__device__ inline float widen_magnitude(unsigned fields) {
  const float least = __uint_as_float((128U - Bias - Mantissa) << 23);
  const float subnormal = static_cast<float>(static_cast<int>(fields)) * least;
  const float normal = __uint_as_float((fields << (23 - Mantissa)) + ((127U - Bias) << 23));
  return fields >> Mantissa == 0 ? subnormal : normal;
}

/// No infinity and one zero: the bits of minus zero are NaN.
template <int Mantissa, int Bias>
struct UnsignedZeroFormat {
  __device__ static unsigned char encode(float value) {
    const unsigned fields = round_magnitude<Mantissa, Bias>(value);
    const unsigned sign = fields == 0 ? 0 : __float_as_uint(value) >> 31 << 7;
    return static_cast<unsigned char>(value != value ? 0x80 : sign | (fields < 0x7F ? fields : 0x7F));
  }
  __device__ static float decode(unsigned bits) {
    const unsigned magnitude = __float_as_uint(widen_magnitude<Mantissa, Bias>(bits & 0x7F));
    return __uint_as_float(bits == 0x80 ? 0x7FFFFFFF : magnitude | bits >> 7 << 31);
  }
};

/// Powers of two from 2^-127 to 2^127, and NaN. The sign is dropped and the magnitude rounds up.
struct ExponentFormat {
  __device__ static unsigned char encode(float value) {
    const unsigned bits = __float_as_uint(value) & 0x7FFFFFFF;
    const unsigned exponent = bits <= 0x400000 ? 0 : (bits + 0x7FFFFF) >> 23;
    return static_cast<unsigned char>(bits > 0x7F800000 ? 0xFF : exponent < 0xFE ? exponent : 0xFE);
  }
  __device__ static float decode(unsigned bits) {
    return __uint_as_float(bits == 0 ? 0x400000 : bits == 0xFF ? 0x7FFFFFFF : bits << 23);
  }
};

/// Storage with explicit, saturating conversions and no arithmetic, like CUDA's fp8 types.
template <class Format>
struct Fp8 {
  unsigned char __x;

  Fp8() = default;
  template <class Number, class = decltype(static_cast<float>(*static_cast<Number*>(nullptr)))>
  __device__ explicit Fp8(Number value) : __x(Format::encode(narrow_to_odd(value))) {}

  __device__ explicit operator float() const { return Format::decode(__x); }
  template <class Number, class = decltype(static_cast<Number>(0.0f))>
  __device__ explicit operator Number() const {
    return static_cast<Number>(Format::decode(__x));
  }
};

}  // namespace detail

using f8e4m3fnuz = detail::Fp8<detail::UnsignedZeroFormat<3, 8>>;
using f8e5m2fnuz = detail::Fp8<detail::UnsignedZeroFormat<2, 16>>;
using f8e8m0fnu = detail::Fp8<detail::ExponentFormat>;

}  // namespace hone
