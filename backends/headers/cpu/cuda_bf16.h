#pragma once

// CUDA's header includes it too, and kernels rely on that.
#include "cuda_fp16.h"

#define HONE_ONE __nv_bfloat16
#define HONE_ONE_RAW __nv_bfloat16_raw
#define HONE_PAIR __nv_bfloat162
#define HONE_PAIR_RAW __nv_bfloat162_raw
#define HONE_OTHER __half
#define HONE_FORMAT hone::detail::BrainFormat
#define HONE_NAME(before, after) before##bfloat16##after
#include "hone/float16.cuh"
#include "hone/float16_pair.cuh"

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 both) { return {both, both}; }

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
