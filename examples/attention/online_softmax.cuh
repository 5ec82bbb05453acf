// The softmax of rows whose scores come one tile at a time.
#pragma once

#include <hone/tile.cuh>

#include <cfloat>
#include <cmath>

#include "../common/exp2.cuh"

/// Four of a row's sums over some of the keys, whose weights are relative to the highest score among those.
struct alignas(8) Partial {
  float sums[4];
  float top;
  float weight;
};

/// With `UseExp2`, log2(e) is folded into the scale, and an exponential is one multiply-add and one exp2.
template <class Sums, int Dim, bool UseExp2>
class OnlineSoftmax {
 public:
  static constexpr int rows = Sums::thread_rows;

  __device__ __forceinline__ OnlineSoftmax() {
#pragma unroll
    for (int r = 0; r < rows; ++r) top_[r] = -FLT_MAX, weight_[r] = 0;
  }

  /// Turns scores into weights, relative to each row's highest score so far.
  template <class Scores>
  __device__ __forceinline__ void weigh(Scores& scores) {
    float top[rows], largest = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) top[r] = top_[r];
    scores.for_each([&](float score, int r, int) { top[r] = fmaxf(top[r], score); });
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      top[r] = Sums::across_row(top[r], [](float a, float b) { return fmaxf(a, b); });
      decay_[r] = exponential((top_[r] - top[r]) * scale);
      top_[r] = top[r];
      weight_[r] *= decay_[r];
      largest = fmaxf(largest, fabsf(top[r]));
    }
    // The rounding of `top * scale` goes into each exponent, so scores that are large are shifted first.
    if (UseExp2 && largest > 256 / scale) {
      scores.for_each([&](float& score, int r, int) { score -= top[r]; });
#pragma unroll
      for (int r = 0; r < rows; ++r) top[r] = 0;
    }
    scores.for_each([&](float& score, int r, int) {
      score = exponential(UseExp2 ? fmaf(score, scale, -top[r] * scale) : (score - top[r]) * scale);
      weight_[r] += score;
    });
  }

  /// Brings sums that were made with earlier weights into line with the last ones.
  __device__ __forceinline__ void rescale(Sums& sums) const {
    sums.for_each([&](float& sum, int r, int) { sum *= decay_[r]; });
  }

  __device__ __forceinline__ float top(int r) const { return top_[r]; }
  /// Of all the row's keys so far. The whole warp calls it.
  __device__ __forceinline__ float weight(int r) const {
    return Sums::across_row(weight_[r], [](float a, float b) { return a + b; });
  }

  __device__ __forceinline__ void normalize(Sums& sums) const {
    float inverse[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) inverse[r] = __fdividef(1, weight(r));
    sums.for_each([&](float& sum, int r, int) { sum *= inverse[r]; });
  }

  __device__ __forceinline__ static Partial combine(const Partial& a, const Partial& b) {
    Partial both{{}, fmaxf(a.top, b.top)};
    const float of_a = exponential((a.top - both.top) * scale),
                of_b = exponential((b.top - both.top) * scale);
#pragma unroll
    for (int i = 0; i < 4; ++i) both.sums[i] = a.sums[i] * of_a + b.sums[i] * of_b;
    both.weight = a.weight * of_a + b.weight * of_b;
    return both;
  }

 private:
  __device__ static constexpr double inverse_root(double of) {
    double root = of;
    for (int i = 0; i < 16; ++i) root = (root + of / root) / 2;
    return 1 / root;
  }
  static constexpr float scale = inverse_root(Dim) * (UseExp2 ? log2_e : 1);

  __device__ __forceinline__ static float exponential(float x) { return UseExp2 ? fast_exp2(x) : expf(x); }

  /// `weight_` is of this thread's columns only.
  float top_[rows], weight_[rows], decay_[rows];
};
