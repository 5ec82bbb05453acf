// A negacyclic FFT in double precision, by one block, with the points in its threads' registers.
//
// A real polynomial modulo X^N + 1 is known by its remainder modulo X^M - i, where M = N / 2: point j is
// a[j] + i a[j + M]. Each stage splits every X^m - w^2 into X^(m/2) - w and X^(m/2) + w, so there is no twist
// before and no permutation after. Point j ends as the value at z^(1 + 4 reverse(j)), where z = e^(i pi / N).
#pragma once

__device__ __forceinline__ double2 operator+(double2 a, double2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ __forceinline__ double2 operator-(double2 a, double2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ __forceinline__ double2 operator*(double2 a, double2 b) {
  return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}
/// a b + c
__device__ __forceinline__ double2 multiply_add(double2 a, double2 b, double2 c) {
  return {fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y))};
}

__host__ __device__ constexpr int log2_of(int x) { return x > 1 ? 1 + log2_of(x / 2) : 0; }

/// Reverses the bits of a number below SIZE.
template <int SIZE>
__device__ __forceinline__ unsigned reverse(unsigned x) {
  unsigned reversed = 0;
#pragma unroll
  for (int bit = 1; bit < SIZE; bit *= 2) reversed = reversed * 2 + (x & bit ? 1 : 0);
  return reversed;
}

/// A pass does log2(POINTS) stages in registers; between passes, threads trade points through a buffer.
/// A thread writes only the cells that it read last, so `forward` and `inverse` may alternate on one buffer
/// with no barrier between them.
template <int N, int POINTS>
class Fft {
 public:
  static constexpr int size = N / 2;
  static constexpr int threads = size / POINTS;
  /// A gap after each POINTS cells spreads the short strides over the banks.
  static constexpr int buffer_size = size + threads;
  using Points = double2[POINTS];

  /// `twiddles` has the w of each split, as a heap: the halves of split s are splits 2 s and 2 s + 1.
  __device__ __forceinline__ explicit Fft(const double2* twiddles) { load<0>(twiddles); }

  /// Takes points `threadIdx.x + r * threads`, and leaves points `threadIdx.x * POINTS + r`.
  template <int PASS = 0>
  __device__ __forceinline__ void forward(Points& x, double2* buffer) const {
#pragma unroll
    for (int stage = first_stage<PASS>; stage < stages; ++stage) {
#pragma unroll
      for (int pair = 0; pair < POINTS / 2; ++pair) {
        const int half = POINTS / 2 >> stage, split = pair / half, r = pair + split * half;
        const double2 sum = multiply_add(x[r + half], twiddle<PASS>(stage, split), x[r]);
        x[r + half] = {fma(2.0, x[r].x, -sum.x), fma(2.0, x[r].y, -sum.y)};
        x[r] = sum;
      }
    }
    if constexpr (PASS + 1 < passes) {
      trade<stride<PASS>, stride<PASS + 1>>(x, buffer);
      forward<PASS + 1>(x, buffer);
    }
  }

  /// Undoes `forward`, but for a factor of `size`.
  template <int PASS = 0>
  __device__ __forceinline__ void inverse(Points& x, double2* buffer) const {
    if constexpr (PASS + 1 < passes) {
      inverse<PASS + 1>(x, buffer);
      trade<stride<PASS + 1>, stride<PASS>>(x, buffer);
    }
#pragma unroll
    for (int stage = stages - 1; stage >= first_stage<PASS>; --stage) {
#pragma unroll
      for (int pair = 0; pair < POINTS / 2; ++pair) {
        const int half = POINTS / 2 >> stage, split = pair / half, r = pair + split * half;
        const double2 w = twiddle<PASS>(stage, split), difference = x[r] - x[r + half];
        x[r] = x[r] + x[r + half];
        x[r + half] = difference * double2{w.x, -w.y};
      }
    }
  }

 private:
  static constexpr int stages = log2_of(POINTS);
  static constexpr int passes = (log2_of(size) + stages - 1) / stages;
  /// How far apart a thread's points are.
  template <int PASS>
  static constexpr int stride = PASS + 1 < passes ? threads >> PASS* stages : 1;
  /// The last pass does only the stages that are left.
  template <int PASS>
  static constexpr int first_stage = PASS + 1 < passes ? 0 : passes * stages - log2_of(size);

  template <int PASS>
  __device__ __forceinline__ void load(const double2* twiddles) {
    const unsigned root = (threads + threadIdx.x) / stride<PASS>;
#pragma unroll
    for (int stage = first_stage<PASS>; stage < stages; ++stage) {
#pragma unroll
      for (int split = 0; split < 1 << stage; split += 2) {
        twiddles_[PASS][((1 << stage) + split) / 2] = twiddles[(root << stage) + split];
      }
    }
    if constexpr (PASS + 1 < passes) load<PASS + 1>(twiddles);
  }

  /// Only half are kept, since an odd split's is i times its neighbour's.
  template <int PASS>
  __device__ __forceinline__ double2 twiddle(int stage, int split) const {
    const double2 w = twiddles_[PASS][((1 << stage) + split) / 2];
    return split % 2 == 0 ? w : double2{-w.y, w.x};
  }

  template <int STRIDE>
  __device__ __forceinline__ static double2& cell(double2* buffer, int r) {
    const unsigned first = threadIdx.x / STRIDE * STRIDE * POINTS + threadIdx.x % STRIDE;
    return (buffer + (first + first / POINTS))[r * STRIDE + r * STRIDE / POINTS];
  }

  template <int FROM, int TO>
  __device__ __forceinline__ static void trade(Points& x, double2* buffer) {
#pragma unroll
    for (int r = 0; r < POINTS; ++r) cell<FROM>(buffer, r) = x[r];
    // Points stay among as many neighbouring threads as the longer stride.
    if constexpr (FROM <= 32 && TO <= 32) {
      __syncwarp();
    } else {
      __syncthreads();
    }
#pragma unroll
    for (int r = 0; r < POINTS; ++r) x[r] = cell<TO>(buffer, r);
  }

  double2 twiddles_[passes][POINTS / 2];
};
