#pragma once

#include "hone/narrow_formats.cuh"

#define HONE_ONE __half
#define HONE_ONE_RAW __half_raw
#define HONE_PAIR __half2
#define HONE_PAIR_RAW __half2_raw
#define HONE_OTHER __nv_bfloat16
#define HONE_FORMAT hone::detail::HalfFormat
#define HONE_NAME(before, after) before##half##after
#include "hone/float16.cuh"
#include "hone/float16_pair.cuh"

inline __half2 __half2half2(__half both) { return {both, both}; }

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
