#include "bench/launch/launch.h"

void hone::bench::plain_axpy(float* y, const float* x, float a, std::ptrdiff_t n) {
#pragma omp parallel for
  for (std::ptrdiff_t i = 0; i < n; ++i) y[i] = a * x[i] + y[i];
}
