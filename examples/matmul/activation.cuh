// What matmul does to each sum.
#pragma once

#include "../common/exp2.cuh"

enum class Activation { none, relu, gelu, silu };

/// x / (1 + e^-y). The GPU's one instruction for tanh would be faster, but 1 + tanh cancels where y is
/// negative.
__device__ __forceinline__ float gate(float x, float y) { return __fdividef(x, 1 + fast_exp2(-log2_e * y)); }

/// GELU is the form with tanh, as in cuBLAS.
template <Activation Kind>
__device__ __forceinline__ float activate(float x) {
  if constexpr (Kind == Activation::relu) return x < 0 ? 0 : x;
  if constexpr (Kind == Activation::gelu) return gate(x, x * fmaf(x * x, 0.0713548163F, 1.5957691216F));
  if constexpr (Kind == Activation::silu) return gate(x, x);
  return x;
}
