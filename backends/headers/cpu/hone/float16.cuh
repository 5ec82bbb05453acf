// One 16-bit float type and its functions. cuda_fp16.h and cuda_bf16.h each include this, having defined
//   HONE_ONE, HONE_ONE_RAW   the type, and its plain bits
//   HONE_OTHER               the other 16-bit type
//   HONE_FORMAT              its format in narrow_formats.cuh
//   HONE_NAME(before, after) a function's name, with "half" or "bfloat16" in the middle
// No operator is applied to the type here: with so many conversions, each use takes Clang 10 ms.

struct __align__(2) HONE_ONE_RAW {
  unsigned short x;
};

#define HONE_FOR_INTEGERS(action)                                                                      \
  action(short) action(unsigned short) action(int) action(unsigned) action(long) action(unsigned long) \
      action(long long) action(unsigned long long)

struct __align__(2) HONE_ONE {
  HONE_ONE() = default;
  constexpr HONE_ONE(const HONE_ONE_RAW& raw) : __x(raw.x) {}
  constexpr operator HONE_ONE_RAW() const { return {__x}; }
  operator HONE_ONE_RAW() const volatile { return {__x}; }
  HONE_ONE& operator=(const HONE_ONE_RAW& raw) {
    __x = raw.x;
    return *this;
  }
  volatile HONE_ONE& operator=(const HONE_ONE_RAW& raw) volatile {
    __x = raw.x;
    return *this;
  }

  template <class Other, hone::detail::If<__is_same(Other, HONE_OTHER), int> = 0>
  explicit HONE_ONE(Other value) : HONE_ONE(static_cast<float>(value)) {}
  operator float() const { return HONE_FORMAT::decode(__x); }
  constexpr operator bool() const { return (__x & 0x7FFF) != 0; }

#define HONE_FROM(Number)                                                                  \
  HONE_ONE(Number value) : __x(HONE_FORMAT::encode(hone::detail::narrow_to_odd(value))) {} \
  HONE_ONE& operator=(Number value) { return *this = HONE_ONE(value); }
#define HONE_TO(Integer) \
  operator Integer() const { return hone::detail::saturating_cast<Integer>(HONE_FORMAT::decode(__x)); }
  HONE_FROM(float)
  HONE_FROM(double)
  HONE_FOR_INTEGERS(HONE_FROM)
  HONE_FOR_INTEGERS(HONE_TO)
  HONE_TO(char)
  HONE_TO(signed char)
  HONE_TO(unsigned char)
#undef HONE_TO
#undef HONE_FROM
#undef HONE_FOR_INTEGERS

 protected:
  unsigned short __x;
};

inline float HONE_NAME(__, 2float)(HONE_ONE x) { return x; }
inline HONE_ONE HONE_NAME(__float2, )(float x) { return x; }
inline HONE_ONE HONE_NAME(__double2, )(double x) { return x; }
inline unsigned short HONE_NAME(__, _as_ushort)(HONE_ONE x) { return HONE_ONE_RAW(x).x; }
inline short HONE_NAME(__, _as_short)(HONE_ONE x) { return HONE_ONE_RAW(x).x; }
inline HONE_ONE HONE_NAME(__ushort_as_, )(unsigned short x) { return HONE_ONE_RAW{x}; }
inline HONE_ONE HONE_NAME(__short_as_, )(short x) { return HONE_ONE_RAW{static_cast<unsigned short>(x)}; }
inline signed char HONE_NAME(__, 2char_rz)(HONE_ONE x) { return x; }
inline unsigned char HONE_NAME(__, 2uchar_rz)(HONE_ONE x) { return x; }

#define HONE_FROM(name, Number, mode)                                                    \
  inline HONE_ONE HONE_NAME(__##name##2, _##mode)(Number x) {                            \
    using namespace hone::detail;                                                        \
    return HONE_ONE_RAW{encode_rounding<HONE_FORMAT>(Rounding::mode, narrow_to_odd(x))}; \
  }
#define HONE_BOTH_WAYS(name, Integer, mode, round)             \
  HONE_FROM(name, Integer, mode)                               \
  inline Integer HONE_NAME(__, 2##name##_##mode)(HONE_ONE x) { \
    return hone::detail::saturating_cast<Integer>(round(x));   \
  }
#define HONE_ROUNDING(mode, round)                    \
  HONE_FROM(float, float, mode)                       \
  HONE_BOTH_WAYS(short, short, mode, round)           \
  HONE_BOTH_WAYS(ushort, unsigned short, mode, round) \
  HONE_BOTH_WAYS(int, int, mode, round)               \
  HONE_BOTH_WAYS(uint, unsigned, mode, round)         \
  HONE_BOTH_WAYS(ll, long long, mode, round)          \
  HONE_BOTH_WAYS(ull, unsigned long long, mode, round)
HONE_ROUNDING(rn, rintf)
HONE_ROUNDING(rz, truncf)
HONE_ROUNDING(ru, ceilf)
HONE_ROUNDING(rd, floorf)
#undef HONE_ROUNDING
#undef HONE_BOTH_WAYS
#undef HONE_FROM

// A float has over twice the digits, so rounding twice gives what rounding once would.
#define HONE_ARITHMETIC(name, symbol)                                                               \
  inline HONE_ONE __h##name(HONE_ONE x, HONE_ONE y) { return __f##name##_rn(x, y); }                \
  inline HONE_ONE __h##name##_rn(HONE_ONE x, HONE_ONE y) { return __h##name(x, y); }                \
  inline HONE_ONE __h##name##_sat(HONE_ONE x, HONE_ONE y) { return __saturatef(__h##name(x, y)); }  \
  inline HONE_ONE operator symbol(const HONE_ONE& x, const HONE_ONE& y) { return __h##name(x, y); } \
  inline HONE_ONE& operator symbol##=(HONE_ONE & x, const HONE_ONE & y) { return x = __h##name(x, y); }
HONE_ARITHMETIC(add, +)
HONE_ARITHMETIC(sub, -)
HONE_ARITHMETIC(mul, *)
HONE_ARITHMETIC(div, /)
#undef HONE_ARITHMETIC

inline HONE_ONE __hfma(HONE_ONE x, HONE_ONE y, HONE_ONE z) { return hone::detail::fused_to_odd(x, y, z); }
inline HONE_ONE __hfma_sat(HONE_ONE x, HONE_ONE y, HONE_ONE z) { return __saturatef(__hfma(x, y, z)); }
inline HONE_ONE __hfma_relu(HONE_ONE x, HONE_ONE y, HONE_ONE z) {
  const float result = __hfma(x, y, z);
  return result <= 0 ? 0.0f : result;
}
inline HONE_ONE __hneg(HONE_ONE x) { return -static_cast<float>(x); }
inline HONE_ONE __habs(HONE_ONE x) { return fabsf(x); }
inline HONE_ONE operator+(const HONE_ONE& x) { return x; }
inline HONE_ONE operator-(const HONE_ONE& x) { return __hneg(x); }
inline HONE_ONE& operator++(HONE_ONE& x) { return x = __hadd(x, HONE_ONE(1.0f)); }
inline HONE_ONE& operator--(HONE_ONE& x) { return x = __hsub(x, HONE_ONE(1.0f)); }
inline HONE_ONE operator++(HONE_ONE& x, int) {
  const HONE_ONE before = x;
  operator++(x);
  return before;
}
inline HONE_ONE operator--(HONE_ONE& x, int) {
  const HONE_ONE before = x;
  operator--(x);
  return before;
}

inline bool __hisnan(HONE_ONE x) { return isnan(static_cast<float>(x)); }
inline int __hisinf(HONE_ONE x) { return __builtin_isinf_sign(static_cast<float>(x)); }

#define HONE_COMPARISON(name, symbol)                                 \
  inline bool operator symbol(const HONE_ONE& x, const HONE_ONE& y) { \
    return static_cast<float>(x) symbol static_cast<float>(y);        \
  }                                                                   \
  inline bool __h##name(HONE_ONE x, HONE_ONE y) {                     \
    return !__hisnan(x) && !__hisnan(y) && operator symbol(x, y);     \
  }                                                                   \
  inline bool __h##name##u(HONE_ONE x, HONE_ONE y) {                  \
    return __hisnan(x) || __hisnan(y) || operator symbol(x, y);       \
  }
HONE_COMPARISON(eq, ==)
HONE_COMPARISON(ne, !=)
HONE_COMPARISON(lt, <)
HONE_COMPARISON(le, <=)
HONE_COMPARISON(gt, >)
HONE_COMPARISON(ge, >=)
#undef HONE_COMPARISON

// Minus zero is less than zero.
inline HONE_ONE __hmax(HONE_ONE x, HONE_ONE y) {
  return __heq(x, y) ? (signbit(static_cast<float>(x)) ? y : x) : HONE_ONE(fmaxf(x, y));
}
inline HONE_ONE __hmin(HONE_ONE x, HONE_ONE y) {
  return __heq(x, y) ? (signbit(static_cast<float>(x)) ? x : y) : HONE_ONE(fminf(x, y));
}
inline HONE_ONE __hmax_nan(HONE_ONE x, HONE_ONE y) {
  return __hisnan(x) || __hisnan(y) ? __hadd(x, y) : __hmax(x, y);
}
inline HONE_ONE __hmin_nan(HONE_ONE x, HONE_ONE y) {
  return __hisnan(x) || __hisnan(y) ? __hadd(x, y) : __hmin(x, y);
}

inline HONE_ONE hrcp(HONE_ONE x) { return __frcp_rn(x); }

inline HONE_ONE atomicAdd(HONE_ONE* address, HONE_ONE value) {
  return hone::detail::atomic_update(address, [=](HONE_ONE seen) { return __hadd(seen, value); });
}
