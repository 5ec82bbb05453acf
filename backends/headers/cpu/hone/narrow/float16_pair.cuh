// The pair of the type that float16.cuh has just defined, and the math functions of both. It needs
// that file's macros, and HONE_PAIR and HONE_PAIR_RAW.

struct __align__(4) HONE_PAIR_RAW {
  unsigned short x, y;
};

struct __align__(4) HONE_PAIR {
  HONE_ONE x, y;

  HONE_PAIR() = default;
  constexpr HONE_PAIR(const HONE_ONE& low, const HONE_ONE& high) : x(low), y(high) {}
  HONE_PAIR(const HONE_PAIR_RAW& raw) : x(HONE_ONE_RAW{raw.x}), y(HONE_ONE_RAW{raw.y}) {}
  operator HONE_PAIR_RAW() const { return {HONE_ONE_RAW(x).x, HONE_ONE_RAW(y).x}; }

  // As templates, the operators give way to a kernel's own.
#define HONE_FRIEND                 \
  template <class Self = HONE_PAIR> \
  friend
#define HONE_ARITHMETIC(name, symbol)                                                                        \
  HONE_FRIEND HONE_PAIR operator symbol(const HONE_PAIR& a, const HONE_PAIR& b) { return name(Self(a), b); } \
  HONE_FRIEND HONE_PAIR& operator symbol##=(HONE_PAIR & a, const HONE_PAIR & b) {                            \
    return a = name(Self(a), b);                                                                             \
  }
#define HONE_COMPARISON(name, symbol)                                        \
  HONE_FRIEND bool operator symbol(const HONE_PAIR& a, const HONE_PAIR& b) { \
    return __hb##name##2(Self(a), b);                                        \
  }
#define HONE_STEP(name, symbol)                                                                   \
  HONE_FRIEND HONE_PAIR& operator symbol(HONE_PAIR & a) { return a = name(a, Self(1.0f, 1.0f)); } \
  HONE_FRIEND HONE_PAIR operator symbol(HONE_PAIR& a, int) {                                      \
    const Self before = a;                                                                        \
    a = name(before, Self(1.0f, 1.0f));                                                           \
    return before;                                                                                \
  }
  // clang-format off
  HONE_ARITHMETIC(__hadd2, +) HONE_ARITHMETIC(__hsub2, -)
  HONE_ARITHMETIC(__hmul2, *) HONE_ARITHMETIC(__h2div, /)
  HONE_COMPARISON(eq, ==) HONE_COMPARISON(neu, !=) HONE_COMPARISON(lt, <)
  HONE_COMPARISON(le, <=) HONE_COMPARISON(gt, >) HONE_COMPARISON(ge, >=)
  HONE_STEP(__hadd2, ++) HONE_STEP(__hsub2, --)
  HONE_FRIEND HONE_PAIR operator+(const HONE_PAIR& a) { return a; }
  HONE_FRIEND HONE_PAIR operator-(const HONE_PAIR& a) { return __hneg2(Self(a)); }
  // clang-format on
#undef HONE_STEP
#undef HONE_COMPARISON
#undef HONE_ARITHMETIC
#undef HONE_FRIEND
};

inline HONE_PAIR HONE_NAME(__halves2, 2)(HONE_ONE low, HONE_ONE high) { return {low, high}; }
inline HONE_PAIR HONE_NAME(__floats2, 2_rn)(float low, float high) { return {low, high}; }
inline HONE_PAIR HONE_NAME(__float2, 2_rn)(float both) { return {both, both}; }
inline HONE_PAIR HONE_NAME(__float22, 2_rn)(float2 pair) { return {pair.x, pair.y}; }
inline float2 HONE_NAME(__, 22float2)(HONE_PAIR pair) { return {pair.x, pair.y}; }
inline float __low2float(HONE_PAIR pair) { return pair.x; }
inline float __high2float(HONE_PAIR pair) { return pair.y; }
inline HONE_ONE HONE_NAME(__low2, )(HONE_PAIR pair) { return pair.x; }
inline HONE_ONE HONE_NAME(__high2, )(HONE_PAIR pair) { return pair.y; }
inline HONE_PAIR HONE_NAME(__low2, 2)(HONE_PAIR pair) { return {pair.x, pair.x}; }
inline HONE_PAIR HONE_NAME(__high2, 2)(HONE_PAIR pair) { return {pair.y, pair.y}; }
inline HONE_PAIR HONE_NAME(__lows2, 2)(HONE_PAIR a, HONE_PAIR b) { return {a.x, b.x}; }
inline HONE_PAIR HONE_NAME(__highs2, 2)(HONE_PAIR a, HONE_PAIR b) { return {a.y, b.y}; }
inline HONE_PAIR __lowhigh2highlow(HONE_PAIR pair) { return {pair.y, pair.x}; }

#define HONE_UNARY(name, each) \
  inline HONE_PAIR name(HONE_PAIR a) { return {each(a.x), each(a.y)}; }
#define HONE_BINARY(name, each) \
  inline HONE_PAIR name(HONE_PAIR a, HONE_PAIR b) { return {each(a.x, b.x), each(a.y, b.y)}; }
#define HONE_FUSED(suffix)                                                  \
  inline HONE_PAIR __hfma2##suffix(HONE_PAIR a, HONE_PAIR b, HONE_PAIR c) { \
    return {__hfma##suffix(a.x, b.x, c.x), __hfma##suffix(a.y, b.y, c.y)};  \
  }
#define HONE_ARITHMETIC(name)             \
  HONE_BINARY(__h##name##2, __h##name)    \
  HONE_BINARY(__h##name##2_rn, __h##name) \
  HONE_BINARY(__h##name##2_sat, __h##name##_sat)
#define HONE_COMPARE(name)                                                    \
  HONE_BINARY(__h##name##2, __h##name)                                        \
  inline unsigned __h##name##2_mask(HONE_PAIR a, HONE_PAIR b) {               \
    return __h##name(a.x, b.x) * 0xFFFFU | __h##name(a.y, b.y) * 0xFFFF0000U; \
  }                                                                           \
  inline bool __hb##name##2(HONE_PAIR a, HONE_PAIR b) { return __h##name##2_mask(a, b) == 0xFFFFFFFF; }
#define HONE_COMPARISON(name) HONE_COMPARE(name) HONE_COMPARE(name##u)
#define HONE_MATH(name, function)                             \
  inline HONE_ONE h##name(HONE_ONE x) { return function(x); } \
  HONE_UNARY(h2##name, h##name)
// clang-format off
HONE_ARITHMETIC(add) HONE_ARITHMETIC(sub) HONE_ARITHMETIC(mul) HONE_BINARY(__h2div, __hdiv)
HONE_FUSED() HONE_FUSED(_sat) HONE_FUSED(_relu)
HONE_BINARY(__hmax2, __hmax) HONE_BINARY(__hmax2_nan, __hmax_nan)
HONE_BINARY(__hmin2, __hmin) HONE_BINARY(__hmin2_nan, __hmin_nan)
HONE_UNARY(__hneg2, __hneg) HONE_UNARY(__habs2, __habs) HONE_UNARY(__hisnan2, __hisnan)
HONE_COMPARISON(eq) HONE_COMPARISON(ne) HONE_COMPARISON(lt)
HONE_COMPARISON(le) HONE_COMPARISON(gt) HONE_COMPARISON(ge)

namespace hone::HONE_NAME(, _names) {
inline HONE_PAIR HONE_NAME(make_, 2)(HONE_ONE low, HONE_ONE high) { return {low, high}; }
HONE_MATH(rcp, __frcp_rn) HONE_MATH(sqrt, sqrtf) HONE_MATH(rsqrt, rsqrtf)
HONE_MATH(sin, sinf) HONE_MATH(cos, cosf) HONE_MATH(tanh, tanhf) HONE_MATH(tanh_approx, tanhf)
HONE_MATH(exp, expf) HONE_MATH(exp2, exp2f) HONE_MATH(exp10, exp10f)
HONE_MATH(log, logf) HONE_MATH(log2, log2f) HONE_MATH(log10, log10f)
HONE_MATH(ceil, ceilf) HONE_MATH(floor, floorf) HONE_MATH(trunc, truncf) HONE_MATH(rint, rintf)
}
// clang-format on
#undef HONE_MATH
#undef HONE_COMPARISON
#undef HONE_COMPARE
#undef HONE_ARITHMETIC
#undef HONE_FUSED
#undef HONE_BINARY
#undef HONE_UNARY

/// a * b + c, for pairs that are complex numbers.
inline HONE_PAIR __hcmadd(HONE_PAIR a, HONE_PAIR b, HONE_PAIR c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

/// Each element is added on its own, as on the GPU.
template <class = void>
HONE_PAIR atomicAdd(HONE_PAIR* address, HONE_PAIR value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}

#undef HONE_ONE
#undef HONE_ONE_RAW
#undef HONE_PAIR
#undef HONE_PAIR_RAW
#undef HONE_OTHER
#undef HONE_FORMAT
#undef HONE_NAME
