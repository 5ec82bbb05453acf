// The wgmma instruction: a warpgroup multiplies 64 rows by N columns, along 32 bytes. It names each register.
#pragma once

#include <hone/tile/access.cuh>

// The operands of N columns, which are those of 16 fewer and eight more.
#define HONE_NAMES(a, b, c, d, e, f, g, h) \
  ", %" #a ", %" #b ", %" #c ", %" #d ", %" #e ", %" #f ", %" #g ", %" #h
#define HONE_FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define HONE_SUMS(i) HONE_FOUR(i), HONE_FOUR(i + 4)
#define HONE_NAMES_8 "%0, %1, %2, %3"
#define HONE_NAMES_16 HONE_NAMES_8 ", %4, %5, %6, %7"
#define HONE_NAMES_32 HONE_NAMES_16 HONE_NAMES(8, 9, 10, 11, 12, 13, 14, 15)
#define HONE_NAMES_48 HONE_NAMES_32 HONE_NAMES(16, 17, 18, 19, 20, 21, 22, 23)
#define HONE_NAMES_64 HONE_NAMES_48 HONE_NAMES(24, 25, 26, 27, 28, 29, 30, 31)
#define HONE_NAMES_80 HONE_NAMES_64 HONE_NAMES(32, 33, 34, 35, 36, 37, 38, 39)
#define HONE_NAMES_96 HONE_NAMES_80 HONE_NAMES(40, 41, 42, 43, 44, 45, 46, 47)
#define HONE_NAMES_112 HONE_NAMES_96 HONE_NAMES(48, 49, 50, 51, 52, 53, 54, 55)
#define HONE_NAMES_128 HONE_NAMES_112 HONE_NAMES(56, 57, 58, 59, 60, 61, 62, 63)
#define HONE_NAMES_144 HONE_NAMES_128 HONE_NAMES(64, 65, 66, 67, 68, 69, 70, 71)
#define HONE_NAMES_160 HONE_NAMES_144 HONE_NAMES(72, 73, 74, 75, 76, 77, 78, 79)
#define HONE_NAMES_176 HONE_NAMES_160 HONE_NAMES(80, 81, 82, 83, 84, 85, 86, 87)
#define HONE_NAMES_192 HONE_NAMES_176 HONE_NAMES(88, 89, 90, 91, 92, 93, 94, 95)
#define HONE_NAMES_208 HONE_NAMES_192 HONE_NAMES(96, 97, 98, 99, 100, 101, 102, 103)
#define HONE_NAMES_224 HONE_NAMES_208 HONE_NAMES(104, 105, 106, 107, 108, 109, 110, 111)
#define HONE_NAMES_240 HONE_NAMES_224 HONE_NAMES(112, 113, 114, 115, 116, 117, 118, 119)
#define HONE_NAMES_256 HONE_NAMES_240 HONE_NAMES(120, 121, 122, 123, 124, 125, 126, 127)
#define HONE_SUMS_8 HONE_FOUR(0)
#define HONE_SUMS_16 HONE_SUMS(0)
#define HONE_SUMS_32 HONE_SUMS_16, HONE_SUMS(8)
#define HONE_SUMS_48 HONE_SUMS_32, HONE_SUMS(16)
#define HONE_SUMS_64 HONE_SUMS_48, HONE_SUMS(24)
#define HONE_SUMS_80 HONE_SUMS_64, HONE_SUMS(32)
#define HONE_SUMS_96 HONE_SUMS_80, HONE_SUMS(40)
#define HONE_SUMS_112 HONE_SUMS_96, HONE_SUMS(48)
#define HONE_SUMS_128 HONE_SUMS_112, HONE_SUMS(56)
#define HONE_SUMS_144 HONE_SUMS_128, HONE_SUMS(64)
#define HONE_SUMS_160 HONE_SUMS_144, HONE_SUMS(72)
#define HONE_SUMS_176 HONE_SUMS_160, HONE_SUMS(80)
#define HONE_SUMS_192 HONE_SUMS_176, HONE_SUMS(88)
#define HONE_SUMS_208 HONE_SUMS_192, HONE_SUMS(96)
#define HONE_SUMS_224 HONE_SUMS_208, HONE_SUMS(104)
#define HONE_SUMS_240 HONE_SUMS_224, HONE_SUMS(112)
#define HONE_SUMS_256 HONE_SUMS_240, HONE_SUMS(120)

// clang-format off
// Each N, with the numbers of the operands that follow its sums.
#define HONE_EACH_WIDTH(form, types, flags) \
  form(types, flags, 8, 4, 5, 6, 7, 8, 9, 10) \
  form(types, flags, 16, 8, 9, 10, 11, 12, 13, 14) \
  form(types, flags, 32, 16, 17, 18, 19, 20, 21, 22) \
  form(types, flags, 48, 24, 25, 26, 27, 28, 29, 30) \
  form(types, flags, 64, 32, 33, 34, 35, 36, 37, 38) \
  form(types, flags, 80, 40, 41, 42, 43, 44, 45, 46) \
  form(types, flags, 96, 48, 49, 50, 51, 52, 53, 54) \
  form(types, flags, 112, 56, 57, 58, 59, 60, 61, 62) \
  form(types, flags, 128, 64, 65, 66, 67, 68, 69, 70) \
  form(types, flags, 144, 72, 73, 74, 75, 76, 77, 78) \
  form(types, flags, 160, 80, 81, 82, 83, 84, 85, 86) \
  form(types, flags, 176, 88, 89, 90, 91, 92, 93, 94) \
  form(types, flags, 192, 96, 97, 98, 99, 100, 101, 102) \
  form(types, flags, 208, 104, 105, 106, 107, 108, 109, 110) \
  form(types, flags, 224, 112, 113, 114, 115, 116, 117, 118) \
  form(types, flags, 240, 120, 121, 122, 123, 124, 125, 126) \
  form(types, flags, 256, 128, 129, 130, 131, 132, 133, 134)
// clang-format on

#define HONE_FROM_SHARED(types, flags, n, o0, o1, o2, o3, o4, o5, o6)                  \
  if constexpr (N == n)                                                                \
    asm volatile("{ .reg .pred adds; setp.ne.b32 adds, %" #o2                          \
                 ", 0; wgmma.mma_async.sync.aligned.m64n" #n types " {" HONE_NAMES_##n \
                 "}, %" #o0 ", %" #o1 ", adds, 1, 1" flags "; }"                       \
                 : HONE_SUMS_##n                                                       \
                 : "l"(a), "l"(b), "r"(int(adds)));

#define HONE_FROM_REGISTERS(types, flags, n, o0, o1, o2, o3, o4, o5, o6)                                     \
  if constexpr (N == n)                                                                                      \
    asm volatile(                                                                                            \
        "{ .reg .pred adds; setp.ne.b32 adds, %" #o5 ", 0; wgmma.mma_async.sync.aligned.m64n" #n types       \
        " {" HONE_NAMES_##n "}, {%" #o0 ", %" #o1 ", %" #o2 ", %" #o3 "}, %" #o4 ", adds, 1, 1, %" #o6 "; }" \
        : HONE_SUMS_##n                                                                                      \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), "r"(int(adds)), "n"(int(IsTransposed)));

namespace hone::detail {

/// d = a b^T, added to d if `adds`. Both are descriptors of shared memory.
template <class T, int N, bool IsTransposed>
__device__ __forceinline__ void wgmma(float* d, uint64_t a, uint64_t b, bool adds) {
  static_assert(!IsTransposed, "wgmma takes `a b` with an Operand for `a`");
  if constexpr (is_dtype<T, __nv_bfloat16>) {
    HONE_EACH_WIDTH(HONE_FROM_SHARED, "k16.f32.bf16.bf16", ", 0, 0")
  } else if constexpr (is_dtype<T, __half>) {
    HONE_EACH_WIDTH(HONE_FROM_SHARED, "k16.f32.f16.f16", ", 0, 0")
  } else if constexpr (is_dtype<T, __nv_fp8_e4m3>) {
    HONE_EACH_WIDTH(HONE_FROM_SHARED, "k32.f32.e4m3.e4m3", "")
  } else if constexpr (is_dtype<T, __nv_fp8_e5m2>) {
    HONE_EACH_WIDTH(HONE_FROM_SHARED, "k32.f32.e5m2.e5m2", "")
  } else {
    static_assert(is_dtype<T, float>, "wgmma takes f32, f16, bf16, f8e4m3fn and f8e5m2");
    HONE_EACH_WIDTH(HONE_FROM_SHARED, "k8.f32.tf32.tf32", "")
  }
}

/// The same with four registers of `a`. With `IsTransposed`, d = a b.
template <class T, int N, bool IsTransposed>
__device__ __forceinline__ void wgmma(float* d, const uint32_t (&a)[4], uint64_t b, bool adds) {
  if constexpr (is_dtype<T, __half>) {
    HONE_EACH_WIDTH(HONE_FROM_REGISTERS, "k16.f32.f16.f16", "")
  } else {
    static_assert(is_dtype<T, __nv_bfloat16>, "an Operand has f16 or bf16");
    HONE_EACH_WIDTH(HONE_FROM_REGISTERS, "k16.f32.bf16.bf16", "")
  }
}

}  // namespace hone::detail
