// The bits of CUDA's narrow floats, rounded as the GPU rounds them.
#pragma once

namespace hone {
namespace detail {

struct HalfFormat {
  /// Holds any product exactly.
  using Wide = float;

  static unsigned short encode(float value) {
    // The GPU makes only one NaN.
    return __builtin_bit_cast(unsigned short,
                              static_cast<_Float16>(pick(value != value, from_bits(0x7FFFFFFFU), value)));
  }
  static float decode(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
  static unsigned short fetch_add(unsigned short* address, unsigned short bits) {
    const _Float16 seen = __atomic_fetch_add(reinterpret_cast<_Float16*>(address),
                                             __builtin_bit_cast(_Float16, bits), __ATOMIC_RELAXED);
    return __builtin_bit_cast(unsigned short, seen);
  }
};

struct BrainFormat {
  using Wide = double;

  static unsigned short encode(float value) {
    const unsigned bits = __float_as_uint(value);
    return pick(value != value, 0x7FFFFFFFU, bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  }
  static float decode(unsigned short bits) { return __uint_as_float(static_cast<unsigned>(bits) << 16); }
  /// LLVM's instruction for this calls a function that older systems lack.
  static unsigned short fetch_add(unsigned short* address, unsigned short bits) {
    return atomic_update(address, [=](unsigned short seen) { return encode(decode(seen) + decode(bits)); });
  }
};

/// e4m3 and e5m2. The fields that follow `Largest` are infinity, or NaN where there is none.
template <int Mantissa, int Bias, unsigned Largest>
struct SignedZeroFormat {
  static unsigned char encode(float value, bool saturate = true) {
    const unsigned fields = min(round_magnitude<Mantissa, Bias>(value), saturate ? Largest : Largest + 1);
    return value != value ? 0x7F : __float_as_uint(value) >> 31 << 7 | fields;
  }
  static float decode(unsigned bits) {
    const unsigned fields = bits & 0x7F;
    const bool is_infinite = Largest + 1 != 0x7F && fields == Largest + 1;
    const unsigned magnitude =
        pick(is_infinite, 0x7F800000U, bits_of(widen_magnitude<Mantissa, Bias>(fields)));
    return from_bits(pick((fields > Largest) & !is_infinite, 0x7FFFFFFFU, magnitude | bits >> 7 << 31));
  }
};
using E4m3Format = SignedZeroFormat<3, 7, 0x7E>;
using E5m2Format = SignedZeroFormat<2, 15, 0x7B>;

template <class Format>
unsigned short encode_rounding(Rounding mode, float value) {
  const unsigned short nearest = Format::encode(value);
  return redirect(mode, nearest, Format::decode(nearest) > value, Format::decode(nearest) < value);
}

template <class Type, bool = __is_integral(Type)>
constexpr bool is_small_integer = false;
template <class Type>
constexpr bool is_small_integer<Type, true> = sizeof(Type) < 4;

/// Toward zero and saturating, also for the integers below 32 bits, where a cast would wrap.
template <class Integer>
Integer saturating_cast(float value) {
  if constexpr (sizeof(Integer) >= 4 || __is_same(Integer, bool) || !__is_integral(Integer)) {
    return static_cast<Integer>(value);
  } else {
    return saturate<Integer>(static_cast<int>(value));
  }
}

/// x * y + z for 16-bit operands, as a float that rounds to 16 bits like the exact result.
template <class Wide>
float fused_to_odd(Wide x, Wide y, Wide z) {
#pragma clang fp contract(off)
  const Wide product = x * y, sum = product + z;
  const Wide taken = sum - product, lost = (product - (sum - taken)) + (z - taken);
  const auto odd = (bits_of(sum) - ((lost < 0) != (sum < 0))) | 1;
  return narrow_to_odd(pick((lost < 0) | (lost > 0), from_bits(odd), sum));
}

}  // namespace detail
}  // namespace hone
