// What matmul does to each sum.
#pragma once

#include "../common/exp2.cuh"

enum class Activation { none, relu, gelu, silu };

/// x / (1 + e^(-2 half)). A narrow result hides the error of the GPU's one instruction for tanh.
template <class Out>
__device__ __forceinline__ float gate(float x, float half) {
#if defined(HONE_CUDA) && __CUDA_ARCH__ >= 750
  if constexpr (sizeof(Out) < 4) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(half));
    return fmaf(0.5F * x, half, 0.5F * x);
  }
#endif
  return x / (1 + fast_exp2(-2 * log2_e * half));
}

/// GELU is the form with tanh, as in cuBLAS.
template <Activation Kind, class Out>
__device__ __forceinline__ float activate(float x) {
  if constexpr (Kind == Activation::relu) return x < 0 ? 0 : x;
  if constexpr (Kind == Activation::gelu) return gate<Out>(x, x * fmaf(x * x, 0.0356774081F, 0.7978845608F));
  if constexpr (Kind == Activation::silu) return gate<Out>(x, 0.5F * x);
  return x;
}
