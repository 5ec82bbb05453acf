#pragma once

constexpr float log2_e = 1.4426950408889634F;

/// 2^x. On a GPU it is one instruction, and results below 2^-126 become 0.
__device__ __forceinline__ float fast_exp2(float x) {
#ifdef HONE_CUDA
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return exp2f(x);
#endif
}
