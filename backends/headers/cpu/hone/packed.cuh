// Integers of 8 and 16 bits packed into a word, the first at its low end.
#pragma once

namespace hone::detail {

template <class Part>
__forceinline__ int part_of(unsigned word, int index) {
  return static_cast<Part>(word >> 8 * sizeof(Part) * index);
}

/// `each` takes the parts of x, y and z as ints. Its results wrap.
template <class Part, class Each>
__forceinline__ unsigned map_parts(Each each, unsigned x, unsigned y = 0, unsigned z = 0) {
  constexpr int width = 8 * sizeof(Part);
  unsigned result = 0;
#pragma unroll
  for (int i = 0; i < 32 / width; ++i) {
    const unsigned part = each(part_of<Part>(x, i), part_of<Part>(y, i), part_of<Part>(z, i));
    result |= (part & ((1U << width) - 1)) << width * i;
  }
  return result;
}

/// Pairs the parts of x with those of y from `first` on.
template <class Left, class Right, class Each>
__forceinline__ unsigned sum_parts(Each each, unsigned x, unsigned y, int first = 0) {
  unsigned sum = 0;
#pragma unroll
  for (int i = 0; i < 4 / static_cast<int>(sizeof(Left)); ++i) {
    sum += each(part_of<Left>(x, i), part_of<Right>(y, first + i));
  }
  return sum;
}

template <class Integer>
__forceinline__ int saturate(int value) {
  constexpr int count = 1 << 8 * sizeof(Integer), least = __is_signed(Integer) ? -count / 2 : 0;
  return min(max(value, least), least + count - 1);
}

}  // namespace hone::detail

// In these, `result` is an expression of one part of each operand: x, y and z, of the type Part.
#define HONE_MAP(Type, result, ...) \
  using namespace hone::detail;     \
  using Part = Type;                \
  return map_parts<Part>([](int x, int y, int z) { return result; }, __VA_ARGS__);
#define HONE_UNARY(name, sign, result)                                         \
  inline unsigned __v##name##2(unsigned a) { HONE_MAP(sign short, result, a) } \
  inline unsigned __v##name##4(unsigned a) { HONE_MAP(sign char, result, a) }
#define HONE_BINARY(name, sign, result)                                                       \
  inline unsigned __v##name##2(unsigned a, unsigned b) { HONE_MAP(sign short, result, a, b) } \
  inline unsigned __v##name##4(unsigned a, unsigned b) { HONE_MAP(sign char, result, a, b) }
#define HONE_EITHER(name, result) HONE_BINARY(name##s, signed, result) HONE_BINARY(name##u, unsigned, result)
#define HONE_COMPARE(name, symbol) HONE_EITHER(set##name, x symbol y) HONE_EITHER(cmp##name, -(x symbol y))
// clang-format off
HONE_UNARY(abs, signed, abs(x)) HONE_UNARY(absss, signed, saturate<Part>(abs(x)))
HONE_UNARY(neg, signed, -x) HONE_UNARY(negss, signed, saturate<Part>(-x))
HONE_BINARY(add, unsigned, x + y) HONE_BINARY(sub, unsigned, x - y)
HONE_BINARY(addss, signed, saturate<Part>(x + y)) HONE_BINARY(addus, unsigned, saturate<Part>(x + y))
HONE_BINARY(subss, signed, saturate<Part>(x - y)) HONE_BINARY(subus, unsigned, saturate<Part>(x - y))
HONE_EITHER(absdiff, abs(x - y)) HONE_EITHER(max, max(x, y)) HONE_EITHER(min, min(x, y))
HONE_EITHER(avg, (x + y + (x + y >= 0)) >> 1) HONE_BINARY(haddu, unsigned, (x + y) >> 1)
HONE_BINARY(seteq, unsigned, x == y) HONE_BINARY(cmpeq, unsigned, -(x == y))
HONE_BINARY(setne, unsigned, x != y) HONE_BINARY(cmpne, unsigned, -(x != y))
HONE_COMPARE(lt, <) HONE_COMPARE(le, <=) HONE_COMPARE(gt, >) HONE_COMPARE(ge, >=)
// clang-format on

#define HONE_DISTANCE(name, Part)                                                              \
  inline unsigned name(unsigned a, unsigned b) {                                               \
    return hone::detail::sum_parts<Part, Part>([](int x, int y) { return abs(x - y); }, a, b); \
  }
                                    HONE_DISTANCE(__vsads2, short) HONE_DISTANCE(__vsadu2, unsigned short)
                                        HONE_DISTANCE(__vsads4, signed char) HONE_DISTANCE(__vsadu4,
                                                                                           unsigned char)

#define HONE_DOT(name, sign, Left, LeftVector, RightVector, first)                                          \
  inline sign int name(sign int a, sign int b, sign int sum) {                                              \
    return hone::detail::sum_parts<sign Left, sign char>([](int x, int y) { return x * y; }, a, b, first) + \
           sum;                                                                                             \
  }                                                                                                         \
  inline sign int name(LeftVector a, RightVector b, sign int sum) {                                         \
    return name(__builtin_bit_cast(sign int, a), __builtin_bit_cast(sign int, b), sum);                     \
  }
                                            HONE_DOT(__dp4a, signed, char, char4, char4,
                                                     0) HONE_DOT(__dp4a, unsigned, char, uchar4, uchar4, 0)
                                                HONE_DOT(__dp2a_lo, signed, short, short2, char4, 0)
                                                    HONE_DOT(__dp2a_lo, unsigned, short, ushort2, uchar4, 0)
                                                        HONE_DOT(__dp2a_hi, signed, short, short2, char4, 2)
                                                            HONE_DOT(__dp2a_hi, unsigned, short, ushort2,
                                                                     uchar4, 2)

// The instructions for dynamic programming. `symbol` says when the first operand is the one chosen.
#define HONE_DYNAMIC(order, symbol, letter, sign)                                                \
  inline sign int __vi##order##3_##letter##32(sign int a, sign int b, sign int c) {              \
    return order(order(a, b), c);                                                                \
  }                                                                                              \
  inline sign int __viadd##order##_##letter##32(sign int a, sign int b, sign int c) {            \
    return order(static_cast<sign int>(static_cast<unsigned>(a) + b), c);                        \
  }                                                                                              \
  inline sign int __vib##order##_##letter##32(sign int a, sign int b, bool* is_first) {          \
    *is_first = a symbol b;                                                                      \
    return order(a, b);                                                                          \
  }                                                                                              \
  inline unsigned __vi##order##3_##letter##16x2(unsigned a, unsigned b, unsigned c) {            \
    return __v##order##letter##2(__v##order##letter##2(a, b), c);                                \
  }                                                                                              \
  inline unsigned __viadd##order##_##letter##16x2(unsigned a, unsigned b, unsigned c) {          \
    return __v##order##letter##2(__vadd2(a, b), c);                                              \
  }                                                                                              \
  inline unsigned __vib##order##_##letter##16x2(unsigned a, unsigned b, bool* high, bool* low) { \
    using hone::detail::part_of;                                                                 \
    *high = part_of<sign short>(a, 1) symbol part_of<sign short>(b, 1);                          \
    *low = part_of<sign short>(a, 0) symbol part_of<sign short>(b, 0);                           \
    return __v##order##letter##2(a, b);                                                          \
  }
#define HONE_RELU(name)                                                                   \
  inline int name##_s32_relu(int a, int b, int c) { return max(name##_s32(a, b, c), 0); } \
  inline unsigned name##_s16x2_relu(unsigned a, unsigned b, unsigned c) {                 \
    return __vmaxs2(name##_s16x2(a, b, c), 0);                                            \
  }
#define HONE_ORDER(order, symbol)                                                 \
  HONE_DYNAMIC(order, symbol, s, signed)                                          \
  HONE_DYNAMIC(order, symbol, u, unsigned)                                        \
  HONE_RELU(__vi##order##3)                                                       \
  HONE_RELU(__viadd##order)                                                       \
  inline int __vi##order##_s32_relu(int a, int b) { return max(order(a, b), 0); } \
  inline unsigned __vi##order##_s16x2_relu(unsigned a, unsigned b) {              \
    return __vmaxs2(__v##order##s2(a, b), 0);                                     \
  }
                                                                HONE_ORDER(max, >=) HONE_ORDER(min, <=)

#undef HONE_ORDER
#undef HONE_RELU
#undef HONE_DYNAMIC
#undef HONE_DOT
#undef HONE_DISTANCE
#undef HONE_COMPARE
#undef HONE_EITHER
#undef HONE_BINARY
#undef HONE_UNARY
#undef HONE_MAP
