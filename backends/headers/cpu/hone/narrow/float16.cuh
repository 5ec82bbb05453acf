// One 16-bit float type and its functions. ../narrow.cuh includes this for each, having defined
//   HONE_ONE, HONE_ONE_RAW   the type, and its plain bits
//   HONE_OTHER               the other 16-bit type
//   HONE_FORMAT              its format in formats.cuh
//   HONE_NAME(before, after) a function's name, with "half" or "bfloat16" in the middle

struct __align__(2) HONE_ONE_RAW {
  unsigned short x;
};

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
  /// Wider integers come through float, which gives the same. Clang tries every conversion against every
  /// built-in operator, so that CUDA's full set would make each `x + y` several times as slow to compile.
#ifdef __cpp_concepts
  // Clang remembers a constraint that failed, and not a substitution.
  template <class Small>
    requires hone::detail::is_small_integer<Small>
#else
  template <class Small, hone::detail::If<hone::detail::is_small_integer<Small>, int> = 0>
#endif
  operator Small() const {
    return hone::detail::saturating_cast<Small>(HONE_FORMAT::decode(__x));
  }

#define HONE_FROM(Number)                                                                  \
  HONE_ONE(Number value) : __x(HONE_FORMAT::encode(hone::detail::narrow_to_odd(value))) {} \
  HONE_ONE& operator=(Number value) { return *this = HONE_ONE(value); }
  HONE_FROM(float)
  HONE_FROM(double)
  HONE_FROM(short)
  HONE_FROM(unsigned short)
  HONE_FROM(int)
  HONE_FROM(unsigned)
  HONE_FROM(long)
  HONE_FROM(unsigned long)
  HONE_FROM(long long)
  HONE_FROM(unsigned long long)
#undef HONE_FROM

  // As templates, the operators give way to a kernel's own.
#define HONE_FRIEND                \
  template <class Self = HONE_ONE> \
  friend
#define HONE_ARITHMETIC(name, symbol)                                          \
  HONE_FRIEND HONE_ONE operator symbol(const HONE_ONE& x, const HONE_ONE& y) { \
    return __h##name(Self(x), y);                                              \
  }                                                                            \
  HONE_FRIEND HONE_ONE& operator symbol##=(HONE_ONE & x, const HONE_ONE & y) { \
    return x = __h##name(Self(x), y);                                          \
  }
#define HONE_COMPARISON(name, symbol) \
  HONE_FRIEND bool operator symbol(const HONE_ONE& x, const HONE_ONE& y) { return __h##name(Self(x), y); }
#define HONE_STEP(name, symbol)                                                                \
  HONE_FRIEND HONE_ONE& operator symbol(HONE_ONE & x) { return x = __h##name(x, Self(1.0f)); } \
  HONE_FRIEND HONE_ONE operator symbol(HONE_ONE& x, int) {                                     \
    const Self before = x;                                                                     \
    x = __h##name(before, Self(1.0f));                                                         \
    return before;                                                                             \
  }
  // clang-format off
  HONE_ARITHMETIC(add, +) HONE_ARITHMETIC(sub, -) HONE_ARITHMETIC(mul, *) HONE_ARITHMETIC(div, /)
  HONE_COMPARISON(eq, ==) HONE_COMPARISON(neu, !=) HONE_COMPARISON(lt, <)
  HONE_COMPARISON(le, <=) HONE_COMPARISON(gt, >) HONE_COMPARISON(ge, >=)
  HONE_STEP(add, ++) HONE_STEP(sub, --)
  HONE_FRIEND HONE_ONE operator+(const HONE_ONE& x) { return x; }
  HONE_FRIEND HONE_ONE operator-(const HONE_ONE& x) { return __hneg(Self(x)); }
  // clang-format on
#undef HONE_STEP
#undef HONE_COMPARISON
#undef HONE_ARITHMETIC
#undef HONE_FRIEND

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
#define HONE_ARITHMETIC(name)                                                        \
  inline HONE_ONE __h##name(HONE_ONE x, HONE_ONE y) { return __f##name##_rn(x, y); } \
  inline HONE_ONE __h##name##_rn(HONE_ONE x, HONE_ONE y) { return __h##name(x, y); } \
  inline HONE_ONE __h##name##_sat(HONE_ONE x, HONE_ONE y) { return __saturatef(__h##name(x, y)); }
HONE_ARITHMETIC(add)
HONE_ARITHMETIC(sub)
HONE_ARITHMETIC(mul)
HONE_ARITHMETIC(div)
#undef HONE_ARITHMETIC

inline HONE_ONE __hfma(HONE_ONE x, HONE_ONE y, HONE_ONE z) {
  return hone::detail::fused_to_odd<HONE_FORMAT::Wide>(float(x), float(y), float(z));
}
inline HONE_ONE __hfma_sat(HONE_ONE x, HONE_ONE y, HONE_ONE z) { return __saturatef(__hfma(x, y, z)); }
inline HONE_ONE __hfma_relu(HONE_ONE x, HONE_ONE y, HONE_ONE z) {
  const float result = __hfma(x, y, z);
  return result <= 0 ? 0.0f : result;
}
inline HONE_ONE __hneg(HONE_ONE x) { return -static_cast<float>(x); }
inline HONE_ONE __habs(HONE_ONE x) { return fabsf(x); }

inline bool __hisnan(HONE_ONE x) { return isnan(static_cast<float>(x)); }
inline int __hisinf(HONE_ONE x) { return __builtin_isinf_sign(static_cast<float>(x)); }

// The forms that end in u also hold if either is NaN.
#define HONE_COMPARISON(name, symbol)                                               \
  inline bool __h##name(HONE_ONE x, HONE_ONE y) {                                   \
    return !__builtin_isunordered(float(x), float(y)) & (float(x) symbol float(y)); \
  }                                                                                 \
  inline bool __h##name##u(HONE_ONE x, HONE_ONE y) {                                \
    return __builtin_isunordered(float(x), float(y)) | (float(x) symbol float(y));  \
  }
HONE_COMPARISON(eq, ==)
HONE_COMPARISON(ne, !=)
HONE_COMPARISON(lt, <)
HONE_COMPARISON(le, <=)
HONE_COMPARISON(gt, >)
HONE_COMPARISON(ge, >=)
#undef HONE_COMPARISON

// Minus zero is less than zero: of two equal numbers, `combine` takes the right sign.
#define HONE_ORDER(name, combine)                                                                           \
  inline HONE_ONE __h##name(HONE_ONE x, HONE_ONE y) {                                                       \
    using namespace hone::detail;                                                                           \
    return pick(__heq(x, y), from_bits(bits_of(float(x)) combine bits_of(float(y))), f##name##f(x, y));     \
  }                                                                                                         \
  inline HONE_ONE __h##name##_nan(HONE_ONE x, HONE_ONE y) {                                                 \
    return hone::detail::pick<float>(__builtin_isunordered(float(x), float(y)), nanf(""), __h##name(x, y)); \
  }
HONE_ORDER(max, &)
HONE_ORDER(min, |)
#undef HONE_ORDER

// A template, so that it gives way to the one that kernels define for old GPUs.
template <class = void>
HONE_ONE atomicAdd(HONE_ONE* address, HONE_ONE value) {
  return HONE_ONE_RAW{
      HONE_FORMAT::fetch_add(reinterpret_cast<unsigned short*>(address), HONE_ONE_RAW(value).x)};
}
