// The wgmma instruction: a warpgroup multiplies 64 rows by N columns, along 32 bytes. It names each register.
#pragma once

#include <type_traits>

#define TEN(tens)                                                                                        \
  ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens "6, %" #tens \
  "7, %" #tens "8, %" #tens "9"
#define NAMES_30 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9" TEN(1) TEN(2)
#define NAMES_60 NAMES_30 TEN(3) TEN(4) TEN(5)
#define NAMES_120 NAMES_60 TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)
#define SUMS_8(i)                                                                             \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS_32(i) SUMS_8(i), SUMS_8(i + 8), SUMS_8(i + 16), SUMS_8(i + 24)

// `form(n, names, the next six operands, sums...)` for this N.
#define BY_WIDTH(form, ...)                                                                                 \
  if constexpr (N == 64) {                                                                                  \
    form(__VA_ARGS__, "64", NAMES_30 ", %30, %31}", "%32", "%33", "%34", "%35", "%36", "%37", SUMS_32(0));  \
  } else if constexpr (N == 128) {                                                                          \
    form(__VA_ARGS__, "128", NAMES_60 ", %60, %61, %62, %63}", "%64", "%65", "%66", "%67", "%68", "%69",    \
         SUMS_32(0), SUMS_32(32));                                                                          \
  } else {                                                                                                  \
    static_assert(N == 256, "a product has 64, 128 or 256 columns");                                        \
    form(__VA_ARGS__, "256", NAMES_120 ", %120, %121, %122, %123, %124, %125, %126, %127}", "%128", "%129", \
         "%130", "%131", "%132", "%133", SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_32(96));                \
  }

#define FROM_SHARED(types, flags, n, names, o0, o1, o2, o3, o4, o5, ...)                                   \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " o2 ", 0; wgmma.mma_async.sync.aligned.m64n" n types \
               " " names ", " o0 ", " o1 ", adds, 1, 1" flags "; }"                                        \
               : __VA_ARGS__                                                                               \
               : "l"(a), "l"(b), "r"(int(adds)))

#define FROM_REGISTERS(types, flags, n, names, o0, o1, o2, o3, o4, o5, ...)                                \
  asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " o5 ", 0; wgmma.mma_async.sync.aligned.m64n" n types \
               " " names ", {" o0 ", " o1 ", " o2 ", " o3 "}, " o4 ", adds, 1, 1" flags "; }"              \
               : __VA_ARGS__                                                                               \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int(adds)))

/// d = a b^T, added to d if `adds`. Both are descriptors of shared memory.
template <class T, int N>
__device__ __forceinline__ void wgmma(float (&d)[N / 2], uint64_t a, uint64_t b, bool adds) {
  if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    BY_WIDTH(FROM_SHARED, "k16.f32.bf16.bf16", ", 0, 0")
  } else if constexpr (std::is_same_v<T, __half>) {
    BY_WIDTH(FROM_SHARED, "k16.f32.f16.f16", ", 0, 0")
  } else if constexpr (std::is_same_v<T, __nv_fp8_e4m3>) {
    BY_WIDTH(FROM_SHARED, "k32.f32.e4m3.e4m3", "")
  } else if constexpr (std::is_same_v<T, __nv_fp8_e5m2>) {
    BY_WIDTH(FROM_SHARED, "k32.f32.e5m2.e5m2", "")
  } else {
    static_assert(std::is_same_v<T, float>, "tensor cores take f32, f16, bf16, f8e4m3fn and f8e5m2");
    BY_WIDTH(FROM_SHARED, "k8.f32.tf32.tf32", "")
  }
}

/// The same with four registers of `a`. With `Transposed`, d = a b.
template <class T, int N, bool Transposed>
__device__ __forceinline__ void wgmma(float (&d)[N / 2], const uint32_t (&a)[4], uint64_t b, bool adds) {
  static_assert(std::is_same_v<T, __nv_bfloat16> || std::is_same_v<T, __half>, "this takes f16 and bf16");
  if constexpr (std::is_same_v<T, __half> && Transposed) {
    BY_WIDTH(FROM_REGISTERS, "k16.f32.f16.f16", ", 1")
  } else if constexpr (std::is_same_v<T, __half>) {
    BY_WIDTH(FROM_REGISTERS, "k16.f32.f16.f16", ", 0")
  } else if constexpr (Transposed) {
    BY_WIDTH(FROM_REGISTERS, "k16.f32.bf16.bf16", ", 1")
  } else {
    BY_WIDTH(FROM_REGISTERS, "k16.f32.bf16.bf16", ", 0")
  }
}

#undef FROM_REGISTERS
#undef FROM_SHARED
#undef BY_WIDTH
#undef SUMS_32
#undef SUMS_8
#undef NAMES_120
#undef NAMES_60
#undef NAMES_30
#undef TEN
