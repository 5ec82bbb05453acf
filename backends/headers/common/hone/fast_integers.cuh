// glibc gives `int_fast16_t` and `int_fast32_t` 64 bits. libcu++ declares them narrower for NVRTC, and no
// other declaration may differ from that, so macros take over the names once it has been read.
#pragma once

#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#endif
#include <cstdint>

#define int_fast16_t int_fast64_t
#define uint_fast16_t uint_fast64_t
#undef INT_FAST16_MIN
#define INT_FAST16_MIN INT_FAST64_MIN
#undef INT_FAST16_MAX
#define INT_FAST16_MAX INT_FAST64_MAX
#undef UINT_FAST16_MAX
#define UINT_FAST16_MAX UINT_FAST64_MAX
#define INT_FAST16_WIDTH 64
#define UINT_FAST16_WIDTH 64
#define int_fast32_t int_fast64_t
#define uint_fast32_t uint_fast64_t
#undef INT_FAST32_MIN
#define INT_FAST32_MIN INT_FAST64_MIN
#undef INT_FAST32_MAX
#define INT_FAST32_MAX INT_FAST64_MAX
#undef UINT_FAST32_MAX
#define UINT_FAST32_MAX UINT_FAST64_MAX
#define INT_FAST32_WIDTH 64
#define UINT_FAST32_WIDTH 64
