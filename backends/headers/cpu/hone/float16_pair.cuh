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
};

inline HONE_PAIR HONE_NAME(make_, 2)(HONE_ONE low, HONE_ONE high) { return {low, high}; }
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
#define HONE_OPERATOR(symbol)                                                \
  inline HONE_PAIR operator symbol(const HONE_PAIR& a, const HONE_PAIR& b) { \
    return {operator symbol(a.x, b.x), operator symbol(a.y, b.y)};           \
  }                                                                          \
  inline HONE_PAIR& operator symbol##=(HONE_PAIR & a, const HONE_PAIR & b) { \
    return a = operator symbol(a, b);                                        \
  }
#define HONE_ARITHMETIC(name)             \
  HONE_BINARY(__h##name##2, __h##name)    \
  HONE_BINARY(__h##name##2_rn, __h##name) \
  HONE_BINARY(__h##name##2_sat, __h##name##_sat)
#define HONE_COMPARE(name)             \
  HONE_BINARY(__h##name##2, __h##name) \
  inline bool __hb##name##2(HONE_PAIR a, HONE_PAIR b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
#define HONE_COMPARISON(name, symbol, meaning) \
  HONE_COMPARE(name)                           \
  HONE_COMPARE(name##u)                        \
  inline bool operator symbol(const HONE_PAIR& a, const HONE_PAIR& b) { return __hb##meaning##2(a, b); }
#define HONE_MATH(name)                                      \
  inline HONE_ONE h##name(HONE_ONE x) { return name##f(x); } \
  HONE_UNARY(h2##name, h##name)
// clang-format off
HONE_OPERATOR(+) HONE_OPERATOR(-) HONE_OPERATOR(*) HONE_OPERATOR(/)
HONE_ARITHMETIC(add) HONE_ARITHMETIC(sub) HONE_ARITHMETIC(mul) HONE_BINARY(__h2div, __hdiv)
HONE_FUSED() HONE_FUSED(_sat) HONE_FUSED(_relu)
HONE_BINARY(__hmax2, __hmax) HONE_BINARY(__hmax2_nan, __hmax_nan)
HONE_BINARY(__hmin2, __hmin) HONE_BINARY(__hmin2_nan, __hmin_nan)
HONE_UNARY(__hneg2, __hneg) HONE_UNARY(__habs2, __habs) HONE_UNARY(__hisnan2, __hisnan) HONE_UNARY(h2rcp, hrcp)
HONE_COMPARISON(eq, ==, eq) HONE_COMPARISON(ne, !=, neu) HONE_COMPARISON(lt, <, lt)
HONE_COMPARISON(le, <=, le) HONE_COMPARISON(gt, >, gt) HONE_COMPARISON(ge, >=, ge)
HONE_MATH(sqrt) HONE_MATH(rsqrt) HONE_MATH(sin) HONE_MATH(cos) HONE_MATH(tanh)
HONE_MATH(exp) HONE_MATH(exp2) HONE_MATH(exp10) HONE_MATH(log) HONE_MATH(log2) HONE_MATH(log10)
HONE_MATH(ceil) HONE_MATH(floor) HONE_MATH(trunc) HONE_MATH(rint)
#undef HONE_MATH
#undef HONE_COMPARISON
#undef HONE_COMPARE
#undef HONE_ARITHMETIC
#undef HONE_OPERATOR
#undef HONE_FUSED
#undef HONE_BINARY
#undef HONE_UNARY

inline HONE_PAIR operator+(const HONE_PAIR& a) { return a; }
// clang-format on
inline HONE_PAIR operator-(const HONE_PAIR& a) { return __hneg2(a); }

inline HONE_PAIR atomicAdd(HONE_PAIR* address, HONE_PAIR value) {
  return hone::detail::atomic_update(address, [=](HONE_PAIR seen) { return __hadd2(seen, value); });
}

#undef HONE_ONE
#undef HONE_ONE_RAW
#undef HONE_PAIR
#undef HONE_PAIR_RAW
#undef HONE_OTHER
#undef HONE_FORMAT
#undef HONE_NAME
