#include "bench/cpu/plain_loops.h"

#include <array>
#include <bit>
#include <cmath>

#ifdef __F16C__
#include <immintrin.h>
#endif

namespace hone::bench::plain {

void axpy(float* y, const float* x, float a, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) y[i] = a * x[i] + y[i];
}

void axpy(f16* y, const f16* x, float a, int n) {
  int done = 0;
#ifdef __F16C__
  // g++ converts _Float16 one value at a time unless the processor has AVX512-FP16.
  done = n / 8 * 8;
#pragma omp parallel for firstprivate(y, x, a)
  for (int i = 0; i < done; i += 8) {
    auto* to = reinterpret_cast<__m128i*>(y + i);
    const __m256 u = _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(x + i)));
    const __m256 v = _mm256_cvtph_ps(_mm_loadu_si128(to));
    _mm_storeu_si128(to, _mm256_cvtps_ph(a * u + v, _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  const auto widen = [](f16 value) { return static_cast<float>(std::bit_cast<_Float16>(value.bits)); };
  for (int i = done; i < n; ++i)
    y[i].bits = std::bit_cast<std::uint16_t>(static_cast<_Float16>(a * widen(x[i]) + widen(y[i])));
}

void axpy(bf16* y, const bf16* x, float a, int n) {
  const auto widen = [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16); };
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) {
    const float value = a * widen(x[i].bits) + widen(y[i].bits);
    const auto bits = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    y[i].bits = static_cast<std::uint16_t>(std::isnan(value) ? 0x7FFF : nearest_even);
  }
}

void sum_of_squares(float* y, const float* x, float a, int n) {
  float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  *y += a * sum;
}

void wide_sum_of_squares(float* y, const float* x, float a, int n) {
  constexpr int width = 64;
  const std::ptrdiff_t whole = n - n % width;
  float sum = 0;
#pragma omp parallel reduction(+ : sum) firstprivate(x)
  {
    std::array<float, width> sums{};
#pragma omp for nowait
    for (std::ptrdiff_t first = 0; first < whole; first += width) {
      for (int k = 0; k < width; ++k) sums[k] += x[first + k] * x[first + k];
    }
    for (const float part : sums) sum += part;
  }
  for (std::ptrdiff_t i = whole; i < n; ++i) sum += x[i] * x[i];
  *y += a * sum;
}

void exponential(float* y, const float* x, float a, int n) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) y[i] = std::exp(a * x[i]);
}

void five_points(float* y, const float* x, float a, int n) {
#pragma omp parallel for
  for (std::ptrdiff_t row = 1; row < n - 1; ++row) {
#pragma omp simd
    for (std::ptrdiff_t i = row * n + 1; i < (row + 1) * n - 1; ++i)
      y[i] = x[i] + a * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n]);
  }
}

}  // namespace hone::bench::plain
