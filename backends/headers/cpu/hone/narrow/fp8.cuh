// CUDA's 8-bit floats, alone and in packs.
#pragma once

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

// The lowest byte of a pack is its first element.
#define HONE_FP8(name, Format)                                                                               \
  struct __nv_fp8_##name {                                                                                   \
    __nv_fp8_storage_t __x;                                                                                  \
    __nv_fp8_##name() = default;                                                                             \
    template <class Number, class = decltype(static_cast<float>(*static_cast<Number*>(nullptr)))>            \
    explicit __nv_fp8_##name(Number value) : __x(Format::encode(hone::detail::narrow_to_odd(value))) {}      \
    template <class Number, hone::detail::If<__is_arithmetic(Number), int> = 0>                              \
    explicit operator Number() const {                                                                       \
      return hone::detail::saturating_cast<Number>(Format::decode(__x));                                     \
    }                                                                                                        \
    explicit operator __half() const { return Format::decode(__x); }                                         \
    explicit operator __nv_bfloat16() const { return Format::decode(__x); }                                  \
  };                                                                                                         \
  struct __nv_fp8x2_##name {                                                                                 \
    __nv_fp8x2_storage_t __x;                                                                                \
    __nv_fp8x2_##name() = default;                                                                           \
    template <class Pair, class = decltype(Pair::y)>                                                         \
    explicit __nv_fp8x2_##name(Pair pair)                                                                    \
        : __x(__nv_fp8_##name(pair.x).__x | __nv_fp8_##name(pair.y).__x << 8) {}                             \
    explicit operator float2() const { return {Format::decode(__x & 0xFF), Format::decode(__x >> 8)}; }      \
    explicit operator __half2() const { return __float22half2_rn(static_cast<float2>(*this)); }              \
    explicit operator __nv_bfloat162() const { return __float22bfloat162_rn(static_cast<float2>(*this)); }   \
  };                                                                                                         \
  struct __nv_fp8x4_##name {                                                                                 \
    __nv_fp8x4_storage_t __x;                                                                                \
    __nv_fp8x4_##name() = default;                                                                           \
    template <class Pair>                                                                                    \
    explicit __nv_fp8x4_##name(Pair low, Pair high)                                                          \
        : __x(__nv_fp8x2_##name(low).__x | static_cast<unsigned>(__nv_fp8x2_##name(high).__x) << 16) {}      \
    template <class Four, class = decltype(Four::w)>                                                         \
    explicit __nv_fp8x4_##name(Four four)                                                                    \
        : __nv_fp8x4_##name(double2{four.x, four.y}, double2{four.z, four.w}) {}                             \
    explicit operator float4() const {                                                                       \
      return {Format::decode(__x & 0xFF), Format::decode(__x >> 8 & 0xFF), Format::decode(__x >> 16 & 0xFF), \
              Format::decode(__x >> 24)};                                                                    \
    }                                                                                                        \
  };
HONE_FP8(e4m3, hone::detail::E4m3Format)
HONE_FP8(e5m2, hone::detail::E5m2Format)
HONE_FP8(e8m0, hone::detail::ExponentFormat)
#undef HONE_FP8

inline __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                __nv_fp8_interpretation_t format) {
  const bool saturate = saturation == __NV_SATFINITE;
  return format == __NV_E4M3 ? hone::detail::E4m3Format::encode(x, saturate)
                             : hone::detail::E5m2Format::encode(x, saturate);
}
inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t format) {
  return __half(format == __NV_E4M3 ? hone::detail::E4m3Format::decode(x)
                                    : hone::detail::E5m2Format::decode(x));
}
inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x, __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(x & 0xFF, format).x, __nv_cvt_fp8_to_halfraw(x >> 8, format).x};
}

#define HONE_TO_FP8(name, From, widen)                                                     \
  inline __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(From x, __nv_saturation_t saturation, \
                                                     __nv_fp8_interpretation_t format) {   \
    return __nv_cvt_float_to_fp8(widen(x), saturation, format);                            \
  }
#define HONE_TO_FP8X2(name, From, Element)                                                         \
  inline __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(From pair, __nv_saturation_t saturation, \
                                                          __nv_fp8_interpretation_t format) {      \
    return __nv_cvt_##name##_to_fp8(Element{pair.x}, saturation, format) |                         \
           __nv_cvt_##name##_to_fp8(Element{pair.y}, saturation, format) << 8;                     \
  }
HONE_TO_FP8(double, double, hone::detail::narrow_to_odd)
HONE_TO_FP8(halfraw, __half_raw, __half2float)
HONE_TO_FP8(bfloat16raw, __nv_bfloat16_raw, __bfloat162float)
HONE_TO_FP8X2(float, float2, float)
HONE_TO_FP8X2(double, double2, double)
HONE_TO_FP8X2(halfraw, __half2_raw, __half_raw)
HONE_TO_FP8X2(bfloat16raw, __nv_bfloat162_raw, __nv_bfloat16_raw)
#undef HONE_TO_FP8X2
#undef HONE_TO_FP8

inline __nv_fp8_storage_t __nv_cvt_float_to_e8m0(float x, __nv_saturation_t saturation,
                                                 cudaRoundMode rounding) {
  const unsigned bits = __float_as_uint(x) & 0x7FFFFFFF;
  const unsigned exponent = (bits + (rounding == cudaRoundPosInf && bits > 0x400000 ? 0x7FFFFF : 0)) >> 23;
  return x != x ? 0xFF : min(exponent, saturation == __NV_SATFINITE ? 0xFEU : 0xFFU);
}
inline __nv_bfloat16_raw __nv_cvt_e8m0_to_bf16raw(__nv_fp8_storage_t x) {
  return __nv_bfloat16(hone::detail::ExponentFormat::decode(x));
}
inline __nv_bfloat162_raw __nv_cvt_e8m0x2_to_bf162raw(__nv_fp8x2_storage_t x) {
  return {__nv_cvt_e8m0_to_bf16raw(x & 0xFF).x, __nv_cvt_e8m0_to_bf16raw(x >> 8).x};
}

#define HONE_TO_E8M0(name, From, widen)                                                     \
  inline __nv_fp8_storage_t __nv_cvt_##name##_to_e8m0(From x, __nv_saturation_t saturation, \
                                                      cudaRoundMode rounding) {             \
    return __nv_cvt_float_to_e8m0(widen(x), saturation, rounding);                          \
  }
#define HONE_TO_E8M0X2(name, From, one, Element)                                                   \
  inline __nv_fp8x2_storage_t __nv_cvt_##name##_to_e8m0x2(From pair, __nv_saturation_t saturation, \
                                                          cudaRoundMode rounding) {                \
    return __nv_cvt_##one##_to_e8m0(Element{pair.x}, saturation, rounding) |                       \
           __nv_cvt_##one##_to_e8m0(Element{pair.y}, saturation, rounding) << 8;                   \
  }
HONE_TO_E8M0(double, double, hone::detail::narrow_to_odd)
HONE_TO_E8M0(bfloat16raw, __nv_bfloat16_raw, __bfloat162float)
HONE_TO_E8M0X2(float2, float2, float, float)
HONE_TO_E8M0X2(double2, double2, double, double)
HONE_TO_E8M0X2(bfloat162raw, __nv_bfloat162_raw, bfloat16raw, __nv_bfloat16_raw)
#undef HONE_TO_E8M0X2
#undef HONE_TO_E8M0
