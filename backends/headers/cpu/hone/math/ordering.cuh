// abs, min and max.
#pragma once

// The magnitude of the most negative integer is itself, as on the GPU.
inline int abs(int x) { return x < 0 ? 0U - x : x; }
inline long abs(long x) { return x < 0 ? 0UL - x : x; }
inline long long abs(long long x) { return x < 0 ? 0ULL - x : x; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }

// Exactly CUDA's overloads, so that a call which is ambiguous there is ambiguous here.
#define HONE_ORDER(prefix, Result, Left, Right)                        \
  inline Result prefix##min(Left x, Right y) { return x < y ? x : y; } \
  inline Result prefix##max(Left x, Right y) { return x > y ? x : y; }
#define HONE_INTEGER_ORDER(Signed)                                \
  HONE_ORDER(, Signed, Signed, Signed)                            \
  HONE_ORDER(, unsigned Signed, unsigned Signed, unsigned Signed) \
  HONE_ORDER(, unsigned Signed, Signed, unsigned Signed)          \
  HONE_ORDER(, unsigned Signed, unsigned Signed, Signed)
#define HONE_FLOAT_ORDER(Result, Left, Right)                               \
  inline Result min(Left x, Right y) { return fmin(Result(x), Result(y)); } \
  inline Result max(Left x, Right y) { return fmax(Result(x), Result(y)); }
HONE_INTEGER_ORDER(int)
HONE_INTEGER_ORDER(long)
HONE_INTEGER_ORDER(long long)
HONE_ORDER(u, unsigned, unsigned, unsigned)
HONE_ORDER(ll, int64_t, int64_t, int64_t)
HONE_ORDER(ull, uint64_t, uint64_t, uint64_t)
HONE_FLOAT_ORDER(float, float, float)
HONE_FLOAT_ORDER(double, double, double)
HONE_FLOAT_ORDER(double, float, double)
HONE_FLOAT_ORDER(double, double, float)
#undef HONE_FLOAT_ORDER
#undef HONE_INTEGER_ORDER
#undef HONE_ORDER
