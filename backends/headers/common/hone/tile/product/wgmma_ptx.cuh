// The wgmma instruction: a warpgroup multiplies 64 rows by N columns, along 32 bytes. It names each register.
#pragma once

#include <hone/tile/access.cuh>

// The operands of N columns, which are those of 8 fewer and four more.
#define HONE_FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define HONE_NAMES_8 "%0, %1, %2, %3"
#define HONE_NAMES_16 HONE_NAMES_8 ", %4, %5, %6, %7"
#define HONE_NAMES_24 HONE_NAMES_16 ", %8, %9, %10, %11"
#define HONE_NAMES_32 HONE_NAMES_24 ", %12, %13, %14, %15"
#define HONE_NAMES_40 HONE_NAMES_32 ", %16, %17, %18, %19"
#define HONE_NAMES_48 HONE_NAMES_40 ", %20, %21, %22, %23"
#define HONE_NAMES_56 HONE_NAMES_48 ", %24, %25, %26, %27"
#define HONE_NAMES_64 HONE_NAMES_56 ", %28, %29, %30, %31"
#define HONE_NAMES_72 HONE_NAMES_64 ", %32, %33, %34, %35"
#define HONE_NAMES_80 HONE_NAMES_72 ", %36, %37, %38, %39"
#define HONE_NAMES_88 HONE_NAMES_80 ", %40, %41, %42, %43"
#define HONE_NAMES_96 HONE_NAMES_88 ", %44, %45, %46, %47"
#define HONE_NAMES_104 HONE_NAMES_96 ", %48, %49, %50, %51"
#define HONE_NAMES_112 HONE_NAMES_104 ", %52, %53, %54, %55"
#define HONE_NAMES_120 HONE_NAMES_112 ", %56, %57, %58, %59"
#define HONE_NAMES_128 HONE_NAMES_120 ", %60, %61, %62, %63"
#define HONE_NAMES_136 HONE_NAMES_128 ", %64, %65, %66, %67"
#define HONE_NAMES_144 HONE_NAMES_136 ", %68, %69, %70, %71"
#define HONE_NAMES_152 HONE_NAMES_144 ", %72, %73, %74, %75"
#define HONE_NAMES_160 HONE_NAMES_152 ", %76, %77, %78, %79"
#define HONE_NAMES_168 HONE_NAMES_160 ", %80, %81, %82, %83"
#define HONE_NAMES_176 HONE_NAMES_168 ", %84, %85, %86, %87"
#define HONE_NAMES_184 HONE_NAMES_176 ", %88, %89, %90, %91"
#define HONE_NAMES_192 HONE_NAMES_184 ", %92, %93, %94, %95"
#define HONE_NAMES_200 HONE_NAMES_192 ", %96, %97, %98, %99"
#define HONE_NAMES_208 HONE_NAMES_200 ", %100, %101, %102, %103"
#define HONE_NAMES_216 HONE_NAMES_208 ", %104, %105, %106, %107"
#define HONE_NAMES_224 HONE_NAMES_216 ", %108, %109, %110, %111"
#define HONE_NAMES_232 HONE_NAMES_224 ", %112, %113, %114, %115"
#define HONE_NAMES_240 HONE_NAMES_232 ", %116, %117, %118, %119"
#define HONE_NAMES_248 HONE_NAMES_240 ", %120, %121, %122, %123"
#define HONE_NAMES_256 HONE_NAMES_248 ", %124, %125, %126, %127"
#define HONE_SUMS_8 HONE_FOUR(0)
#define HONE_SUMS_16 HONE_SUMS_8, HONE_FOUR(4)
#define HONE_SUMS_24 HONE_SUMS_16, HONE_FOUR(8)
#define HONE_SUMS_32 HONE_SUMS_24, HONE_FOUR(12)
#define HONE_SUMS_40 HONE_SUMS_32, HONE_FOUR(16)
#define HONE_SUMS_48 HONE_SUMS_40, HONE_FOUR(20)
#define HONE_SUMS_56 HONE_SUMS_48, HONE_FOUR(24)
#define HONE_SUMS_64 HONE_SUMS_56, HONE_FOUR(28)
#define HONE_SUMS_72 HONE_SUMS_64, HONE_FOUR(32)
#define HONE_SUMS_80 HONE_SUMS_72, HONE_FOUR(36)
#define HONE_SUMS_88 HONE_SUMS_80, HONE_FOUR(40)
#define HONE_SUMS_96 HONE_SUMS_88, HONE_FOUR(44)
#define HONE_SUMS_104 HONE_SUMS_96, HONE_FOUR(48)
#define HONE_SUMS_112 HONE_SUMS_104, HONE_FOUR(52)
#define HONE_SUMS_120 HONE_SUMS_112, HONE_FOUR(56)
#define HONE_SUMS_128 HONE_SUMS_120, HONE_FOUR(60)
#define HONE_SUMS_136 HONE_SUMS_128, HONE_FOUR(64)
#define HONE_SUMS_144 HONE_SUMS_136, HONE_FOUR(68)
#define HONE_SUMS_152 HONE_SUMS_144, HONE_FOUR(72)
#define HONE_SUMS_160 HONE_SUMS_152, HONE_FOUR(76)
#define HONE_SUMS_168 HONE_SUMS_160, HONE_FOUR(80)
#define HONE_SUMS_176 HONE_SUMS_168, HONE_FOUR(84)
#define HONE_SUMS_184 HONE_SUMS_176, HONE_FOUR(88)
#define HONE_SUMS_192 HONE_SUMS_184, HONE_FOUR(92)
#define HONE_SUMS_200 HONE_SUMS_192, HONE_FOUR(96)
#define HONE_SUMS_208 HONE_SUMS_200, HONE_FOUR(100)
#define HONE_SUMS_216 HONE_SUMS_208, HONE_FOUR(104)
#define HONE_SUMS_224 HONE_SUMS_216, HONE_FOUR(108)
#define HONE_SUMS_232 HONE_SUMS_224, HONE_FOUR(112)
#define HONE_SUMS_240 HONE_SUMS_232, HONE_FOUR(116)
#define HONE_SUMS_248 HONE_SUMS_240, HONE_FOUR(120)
#define HONE_SUMS_256 HONE_SUMS_248, HONE_FOUR(124)

// clang-format off
// Each N, with the numbers of the operands that follow its sums.
#define HONE_EACH_WIDTH(form, types, flags) \
  form(types, flags, 8, 4, 5, 6, 7, 8, 9, 10) \
  form(types, flags, 16, 8, 9, 10, 11, 12, 13, 14) \
  form(types, flags, 24, 12, 13, 14, 15, 16, 17, 18) \
  form(types, flags, 32, 16, 17, 18, 19, 20, 21, 22) \
  form(types, flags, 40, 20, 21, 22, 23, 24, 25, 26) \
  form(types, flags, 48, 24, 25, 26, 27, 28, 29, 30) \
  form(types, flags, 56, 28, 29, 30, 31, 32, 33, 34) \
  form(types, flags, 64, 32, 33, 34, 35, 36, 37, 38) \
  form(types, flags, 72, 36, 37, 38, 39, 40, 41, 42) \
  form(types, flags, 80, 40, 41, 42, 43, 44, 45, 46) \
  form(types, flags, 88, 44, 45, 46, 47, 48, 49, 50) \
  form(types, flags, 96, 48, 49, 50, 51, 52, 53, 54) \
  form(types, flags, 104, 52, 53, 54, 55, 56, 57, 58) \
  form(types, flags, 112, 56, 57, 58, 59, 60, 61, 62) \
  form(types, flags, 120, 60, 61, 62, 63, 64, 65, 66) \
  form(types, flags, 128, 64, 65, 66, 67, 68, 69, 70) \
  form(types, flags, 136, 68, 69, 70, 71, 72, 73, 74) \
  form(types, flags, 144, 72, 73, 74, 75, 76, 77, 78) \
  form(types, flags, 152, 76, 77, 78, 79, 80, 81, 82) \
  form(types, flags, 160, 80, 81, 82, 83, 84, 85, 86) \
  form(types, flags, 168, 84, 85, 86, 87, 88, 89, 90) \
  form(types, flags, 176, 88, 89, 90, 91, 92, 93, 94) \
  form(types, flags, 184, 92, 93, 94, 95, 96, 97, 98) \
  form(types, flags, 192, 96, 97, 98, 99, 100, 101, 102) \
  form(types, flags, 200, 100, 101, 102, 103, 104, 105, 106) \
  form(types, flags, 208, 104, 105, 106, 107, 108, 109, 110) \
  form(types, flags, 216, 108, 109, 110, 111, 112, 113, 114) \
  form(types, flags, 224, 112, 113, 114, 115, 116, 117, 118) \
  form(types, flags, 232, 116, 117, 118, 119, 120, 121, 122) \
  form(types, flags, 240, 120, 121, 122, 123, 124, 125, 126) \
  form(types, flags, 248, 124, 125, 126, 127, 128, 129, 130) \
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
