#include <cmath>

#include "bench/cpu/plain_loops.h"

void hone::bench::plain::vector_exponential(float* y, const float* x, float a, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) y[i] = std::exp(a * x[i]);
}
