// CUDA's narrow floats. They are part of the prelude, which costs a kernel nothing that it does not use.
// Names that a kernel could have taken for itself stay in a namespace until it includes CUDA's header.
#pragma once

#include "narrow/formats.cuh"

#define HONE_ONE __half
#define HONE_ONE_RAW __half_raw
#define HONE_PAIR __half2
#define HONE_PAIR_RAW __half2_raw
#define HONE_OTHER __nv_bfloat16
#define HONE_FORMAT hone::detail::HalfFormat
#define HONE_NAME(before, after) before##half##after
#include "narrow/float16.cuh"
#include "narrow/float16_pair.cuh"

inline __half2 __half2half2(__half both) { return {both, both}; }

#define HONE_ONE __nv_bfloat16
#define HONE_ONE_RAW __nv_bfloat16_raw
#define HONE_PAIR __nv_bfloat162
#define HONE_PAIR_RAW __nv_bfloat162_raw
#define HONE_OTHER __half
#define HONE_FORMAT hone::detail::BrainFormat
#define HONE_NAME(before, after) before##bfloat16##after
#include "narrow/float16.cuh"
#include "narrow/float16_pair.cuh"

inline __nv_bfloat162 __bfloat162bfloat162(__nv_bfloat16 both) { return {both, both}; }

#include "narrow/fp8.cuh"
