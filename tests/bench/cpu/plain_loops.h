// The work of loops.cu as loops, built with `-O3 -march=native -fopenmp`.
#pragma once

#include <hone/dtype.h>

namespace hone::bench::plain {

void axpy(float* y, const float* x, float a, int n);
void axpy(f16* y, const f16* x, float a, int n);
void axpy(bf16* y, const bf16* x, float a, int n);
void sum_of_squares(float* y, const float* x, float a, int n);
/// The same with several vectors of sums, so that no addition waits for the one before.
void wide_sum_of_squares(float* y, const float* x, float a, int n);
void exponential(float* y, const float* x, float a, int n);
/// The same with `-ffast-math`, without which g++ does not call glibc's vector functions.
void vector_exponential(float* y, const float* x, float a, int n);
void five_points(float* y, const float* x, float a, int n);

}  // namespace hone::bench::plain
