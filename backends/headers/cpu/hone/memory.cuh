// Loads and stores with cache hints, and address spaces.
#pragma once

#define HONE_LOAD(name)              \
  template <class Value>             \
  Value name(const Value* address) { \
    return *address;                 \
  }
#define HONE_STORE(name)                                                            \
  template <class Value>                                                            \
  void name(Value* address, typename hone::detail::Identity<Value>::Result value) { \
    *address = value;                                                               \
  }
HONE_LOAD(__ldg)
HONE_LOAD(__ldca)
HONE_LOAD(__ldcg)
HONE_LOAD(__ldcs)
HONE_LOAD(__ldlu)
HONE_STORE(__stwb)
HONE_STORE(__stcg)
HONE_STORE(__stcs)
HONE_STORE(__stwt)
#undef HONE_STORE
#undef HONE_LOAD

template <class Value>
Value __ldcv(const Value* address) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return *address;
}

// None of these has a definition: a kernel that reaches one is refused.
#define HONE_SPACE(Name, name)                                                   \
  __attribute__((nomerge)) unsigned __is##Name(const void* address);             \
  __attribute__((nomerge)) size_t __cvta_generic_to_##name(const void* address); \
  __attribute__((nomerge)) void* __cvta_##name##_to_generic(size_t offset);
HONE_SPACE(Global, global)
HONE_SPACE(Shared, shared)
HONE_SPACE(Constant, constant)
HONE_SPACE(GridConstant, grid_constant)
HONE_SPACE(Local, local)
#undef HONE_SPACE
