// The softmax of rows whose scores come one tile at a time.
#pragma once

#include <cfloat>
#include <cmath>

#include "../common/exp2.cuh"
#include "../common/products.cuh"

/// With `UseExp2`, log2(e) is folded into the scale, and an exponential is one multiply-add and one exp2.
template <int Dim, bool UseExp2>
class OnlineSoftmax {
 public:
  __device__ __forceinline__ OnlineSoftmax() {
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) top_[r] = -FLT_MAX, sum_[r] = 0;
  }

  /// Turns scores into weights, relative to each row's highest score so far.
  template <int N>
  __device__ __forceinline__ void weigh(Fragment<N>& scores) {
    float top[thread_rows];
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) top[r] = top_[r];
    UNROLL
    for (int i = 0; i < scores.size; ++i) top[own_row_of(i)] = fmaxf(top[own_row_of(i)], scores[i]);
#pragma unroll
    for (int r = 0; r < thread_rows; ++r) {
      top[r] = across_row(top[r], [](float a, float b) { return fmaxf(a, b); });
      decay_[r] = exponential((top_[r] - top[r]) * scale);
      top_[r] = top[r];
      sum_[r] *= decay_[r];
    }
    // The rounding of `highest * scale` goes into each exponent, so scores that are large are shifted first.
    if (UseExp2 && fmaxf(fabsf(top[0]), fabsf(top[thread_rows - 1])) > 256 / scale) {
      UNROLL
      for (int i = 0; i < scores.size; ++i) scores[i] -= top[own_row_of(i)];
      top[0] = top[thread_rows - 1] = 0;
    }
    UNROLL
    for (int i = 0; i < scores.size; ++i) {
      const float highest = top[own_row_of(i)];
      scores[i] =
          exponential(UseExp2 ? fmaf(scores[i], scale, -highest * scale) : (scores[i] - highest) * scale);
      sum_[own_row_of(i)] += scores[i];
    }
  }

  /// Brings sums that were made with earlier weights into line with the last ones.
  __device__ __forceinline__ void rescale(Fragment<Dim>& sums) const { multiply_rows(sums, decay_); }

  __device__ __forceinline__ void normalize(Fragment<Dim>& sums) const {
    float inverse[thread_rows];
#pragma unroll
    for (int r = 0; r < thread_rows; ++r)
      inverse[r] = __fdividef(1, across_row(sum_[r], [](float a, float b) { return a + b; }));
    multiply_rows(sums, inverse);
  }

 private:
  static_assert(Dim == 64 || Dim == 128);
  static constexpr float scale = (Dim == 64 ? 0.125 : 0.08838834764831845) * (UseExp2 ? log2_e : 1);

  __device__ __forceinline__ static float exponential(float x) { return UseExp2 ? fast_exp2(x) : expf(x); }

  __device__ __forceinline__ static void multiply_rows(Fragment<Dim>& sums, const float (&by)[thread_rows]) {
    UNROLL
    for (int i = 0; i < sums.size; ++i) sums[i] *= by[own_row_of(i)];
  }

  /// `sum_` is of this thread's columns only.
  float top_[thread_rows], sum_[thread_rows], decay_[thread_rows];
};
