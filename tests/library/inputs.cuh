// The operands of the expressions in results.txt, made with integers alone so that every device has the same.
#include <cuda_fp8.h>

__device__ inline uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93;
  return bits ^ bits >> 32;
}

/// The bits of the `slot`th operand of a case. The first 2^15 cases are all triples of special values; in
/// the last 2^16, the first operand's top bits take every value; the rest is seeded, and rich in ties.
template <int Exponent, int Mantissa>
__device__ uint64_t operand(unsigned index, int slot) {
  constexpr int width = 1 + Exponent + Mantissa;
  constexpr uint64_t unit = 1ULL << Mantissa, one = ((1ULL << (Exponent - 1)) - 1) * unit;
  constexpr uint64_t infinity = 2 * one + unit, sign = 1ULL << (width - 1);
  const uint64_t random = mix(3 * index + slot + 1), choice = mix(random);
  if (index < 1 << 15) {
    const uint64_t special[] = {0,
                                1,
                                unit - 1,
                                unit,
                                one - unit,
                                one - 1,
                                one,
                                one + 1,
                                one + unit / 2,
                                one + unit + unit / 4,
                                one + 15 * unit,
                                one + Mantissa * unit,
                                infinity - 1,
                                infinity,
                                infinity + unit / 2,
                                sign - 1};
    return special[index >> 5 * slot & 15] | (index >> 5 * slot >> 4 & 1) * sign;
  }
  const uint64_t any = random >> (64 - width), sparse = any & ~0ULL << choice % Mantissa;
  if (index >= 1 << 16 && slot == 0)
    return uint64_t{index & 0xFFFF} << (width - 16) | sparse % (1ULL << (width - 16));
  const uint64_t exponent =
      Exponent == 5 ? (choice >> 8) % 16 + 8 : one / unit + (choice >> 8) % (choice & 1 << 20 ? 8 : 96) - 4;
  return choice >> 62 == 0 ? any : (sparse & (sign | (unit - 1))) | exponent * unit;
}

/// A word whose bytes are often at the ends of their range.
__device__ inline unsigned word(unsigned index, int slot) {
  const uint64_t random = mix(3 * index + slot + 1);
  unsigned bytes = 0;
  for (int i = 0; i < 32; i += 8) bytes |= (0xFFFE81807F010000 >> (random >> 32 >> i & 7) * 8 & 0xFF) << i;
  return index % 2 == 0 ? bytes : static_cast<unsigned>(random) >> (index % 4 == 1 ? 0 : random >> 59);
}

template <class To, class From>
__device__ To as(From from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// CUDA does not say which NaN a float or a double is.
template <class Value>
__device__ uint64_t bits(Value value) {
  uint64_t all = 0;
  memcpy(&all, &value, sizeof value);
  return all;
}
__device__ inline uint64_t bits(float value) { return value != value ? ~0U : __float_as_uint(value); }
__device__ inline uint64_t bits(double value) { return value != value ? -1 : __double_as_longlong(value); }
__device__ inline uint64_t bits(float2 value) { return bits(value.x) | bits(value.y) << 32; }

#define OPERANDS(index)                                                                       \
  [[maybe_unused]] const float x = as<float>(operand<8, 23>(index, 0)),                       \
                               y = as<float>(operand<8, 23>(index, 1)),                       \
                               z = as<float>(operand<8, 23>(index, 2));                       \
  [[maybe_unused]] const double X = as<double>(operand<11, 52>(index, 0)),                    \
                                Y = as<double>(operand<11, 52>(index, 1)),                    \
                                Z = as<double>(operand<11, 52>(index, 2));                    \
  [[maybe_unused]] const half h0 = as<half>(operand<5, 10>(index, 0)),                        \
                              h1 = as<half>(operand<5, 10>(index, 1)),                        \
                              h2 = as<half>(operand<5, 10>(index, 2));                        \
  [[maybe_unused]] const nv_bfloat16 b0 = as<nv_bfloat16>(operand<8, 7>(index, 0)),           \
                                     b1 = as<nv_bfloat16>(operand<8, 7>(index, 1)),           \
                                     b2 = as<nv_bfloat16>(operand<8, 7>(index, 2));           \
  [[maybe_unused]] const half2 H0(h0, h1), H1(h1, h2), H2(h2, h0);                            \
  [[maybe_unused]] const nv_bfloat162 B0(b0, b1), B1(b1, b2), B2(b2, b0);                     \
  [[maybe_unused]] const unsigned u = word(index, 0), v = word(index, 1), w = word(index, 2); \
  [[maybe_unused]] const int i = u, j = v, k = w;                                             \
  [[maybe_unused]] uint64_t U = (uint64_t{u} << 32 | v) >> (w & 1 ? w >> 1 & 63 : 0),         \
                            V = uint64_t{w} << 32 | u;                                        \
  [[maybe_unused]] bool p = false, q = false;
