// Atomics, which are relaxed as on the GPU, and fences. Every scope is the whole system here.
#pragma once

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
// One core runs all the threads of a block.
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

namespace hone {
namespace detail {

/// Replaces `*address` with `change(*address)`, and returns what it held.
template <class Value, class Change>
Value atomic_update(Value* address, Change change) {
  Value seen, wanted;
  __atomic_load(address, &seen, __ATOMIC_RELAXED);
  do {
    wanted = change(seen);
  } while (!__atomic_compare_exchange(address, &seen, &wanted, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return seen;
}

}  // namespace detail
}  // namespace hone

#define HONE_FETCH(name, builtin, Value) \
  inline Value name(Value* address, Value value) { return builtin(address, value, __ATOMIC_RELAXED); }
#define HONE_COMPARE_AND_SWAP(scope, Value)                                                            \
  inline Value atomicCAS##scope(Value* address, Value expected, Value value) {                         \
    __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    return expected;                                                                                   \
  }
#define HONE_ORDER_AND_BITS(scope, Value)                 \
  HONE_FETCH(atomicMin##scope, __atomic_fetch_min, Value) \
  HONE_FETCH(atomicMax##scope, __atomic_fetch_max, Value) \
  HONE_FETCH(atomicAnd##scope, __atomic_fetch_and, Value) \
  HONE_FETCH(atomicOr##scope, __atomic_fetch_or, Value)   \
  HONE_FETCH(atomicXor##scope, __atomic_fetch_xor, Value)
#define HONE_INTEGER_ATOMICS(scope, Value)                  \
  HONE_FETCH(atomicAdd##scope, __atomic_fetch_add, Value)   \
  HONE_FETCH(atomicExch##scope, __atomic_exchange_n, Value) \
  HONE_ORDER_AND_BITS(scope, Value)                         \
  HONE_COMPARE_AND_SWAP(scope, Value)
#define HONE_ATOMICS(scope)                                                                                 \
  HONE_INTEGER_ATOMICS(scope, int)                                                                          \
  HONE_INTEGER_ATOMICS(scope, unsigned)                                                                     \
  HONE_INTEGER_ATOMICS(scope, unsigned long long)                                                           \
  HONE_ORDER_AND_BITS(scope, long long)                                                                     \
  HONE_COMPARE_AND_SWAP(scope, unsigned short)                                                              \
  HONE_FETCH(atomicSub##scope, __atomic_fetch_sub, int)                                                     \
  HONE_FETCH(atomicSub##scope, __atomic_fetch_sub, unsigned)                                                \
  HONE_FETCH(atomicAdd##scope, __atomic_fetch_add, float)                                                   \
  /* A template, so that it gives way to the one that kernels define for old GPUs. */                       \
  template <class = void>                                                                                   \
  HONE_FETCH(atomicAdd##scope, __atomic_fetch_add, double)                                                  \
  inline float2 atomicAdd##scope(float2* address, float2 value) {                                           \
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};                              \
  }                                                                                                         \
  inline float4 atomicAdd##scope(float4* address, float4 value) {                                           \
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y),                               \
            atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};                              \
  }                                                                                                         \
  template <class Value>                                                                                    \
  hone::detail::If<sizeof(Value) == 16 && alignof(Value) == 16, Value> atomicCAS##scope(                    \
      Value* address, Value expected, Value value) {                                                        \
    __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);       \
    return expected;                                                                                        \
  }                                                                                                         \
  template <class Value>                                                                                    \
  hone::detail::If<sizeof(Value) == 16 && alignof(Value) == 16, Value> atomicExch##scope(Value* address,    \
                                                                                         Value value) {     \
    __atomic_exchange(address, &value, &value, __ATOMIC_RELAXED);                                           \
    return value;                                                                                           \
  }                                                                                                         \
  inline float atomicExch##scope(float* address, float value) {                                             \
    __atomic_exchange(address, &value, &value, __ATOMIC_RELAXED);                                           \
    return value;                                                                                           \
  }                                                                                                         \
  inline unsigned atomicInc##scope(unsigned* address, unsigned limit) {                                     \
    unsigned seen = __atomic_load_n(address, __ATOMIC_RELAXED);                                             \
    while (!__atomic_compare_exchange_n(address, &seen, seen >= limit ? 0 : seen + 1, true,                 \
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {                              \
    }                                                                                                       \
    return seen;                                                                                            \
  }                                                                                                         \
  inline unsigned atomicDec##scope(unsigned* address, unsigned limit) {                                     \
    unsigned seen = __atomic_load_n(address, __ATOMIC_RELAXED);                                             \
    while (!__atomic_compare_exchange_n(address, &seen, seen == 0 || seen > limit ? limit : seen - 1, true, \
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {                              \
    }                                                                                                       \
    return seen;                                                                                            \
  }
HONE_ATOMICS()
HONE_ATOMICS(_block)
HONE_ATOMICS(_system)
#undef HONE_ATOMICS
#undef HONE_INTEGER_ATOMICS
#undef HONE_ORDER_AND_BITS
#undef HONE_COMPARE_AND_SWAP
#undef HONE_FETCH
