// The blind rotation, which is all of a bootstrap's work, as one block sees it.
//
// The accumulator is a GLWE ciphertext of X^-b times the table. A step takes a group of mask elements a and
// multiplies it by X^<a, s>, where s are the secret bits of that group:
//
//   accumulator += sum over the patterns p but 0 of (X^<a, p> - 1) GGSW(s == p) * accumulator
//
// With groups of one bit that is the classic CMux. The monomials are applied to the key's spectrum, so
// nothing is ever shifted, and a block keeps its one polynomial of the accumulator in registers from start to
// end. All that blocks exchange is the spectra of their digits, once in each step.
#pragma once

#include "fft.cuh"

/// A real number modulo 1, in units of 2^-64.
using Torus = uint64_t;

/// The size of a polynomial, how many make a GLWE ciphertext, the levels of the decomposition, and the
/// patterns of a group that are not all zero.
template <int N, int POLYNOMIALS, int LEVELS, int PATTERNS>
struct Shape {
  static constexpr int n = N, polynomials = POLYNOMIALS, levels = LEVELS, patterns = PATTERNS;
};

/// Where point j of a spectrum of the key lies. Reads coalesce whether threads hold 4 points or 8.
template <int N>
__device__ __forceinline__ unsigned key_position(unsigned j) {
  return j % 8 * (N / 16) + j / 8;
}

constexpr double root_half = 0.70710678118654752440;
__constant__ double2 eighth_roots[8] = {{1, 0},  {root_half, root_half},   {0, 1},  {-root_half, root_half},
                                        {-1, 0}, {-root_half, -root_half}, {0, -1}, {root_half, -root_half}};

template <class S, int POINTS>
class Rotation {
  static_assert(POINTS == 4 || POINTS == 8);
  using Transform = Fft<S::n, POINTS>;
  using Points = typename Transform::Points;
  static constexpr int threads = Transform::threads;
  static constexpr int group = log2_of(S::patterns + 1);

 public:
  /// The cells of a buffer that has room for a transform at each level.
  static constexpr int buffer_size = S::levels * Transform::buffer_size;

  /// What a step multiplies each spectrum by: first this block's own, then those of the blocks after it.
  struct Factors {
    Points of[S::polynomials][S::levels];
  };

  /// Each `S::polynomials` neighbouring blocks share a ciphertext, of `steps` groups and a body.
  __device__ __forceinline__ Rotation(const double2* key, const double2* twiddles, int steps)
      : fft_(twiddles), key_(key), steps_(steps), column_(blockIdx.x % S::polynomials) {}

  /// The polynomial of the block that is `distance` after this one.
  __device__ __forceinline__ unsigned peer(int distance) const {
    return (column_ + distance) % S::polynomials;
  }

  __device__ __forceinline__ void select(const Torus* inputs, size_t ciphertext) {
    ciphertext_ = ciphertext;
    input_ = inputs + ciphertext * (steps_ * group + 1);
  }

  /// Sets the accumulator to X^-b times the table, under a mask of zeros.
  __device__ __forceinline__ void start(const Torus* table) {
    const unsigned body = switch_modulus(input_[steps_ * group]);
#pragma unroll
    for (int r = 0; r < 2 * POINTS; ++r) {
      const unsigned from = threadIdx.x + r * threads + body;
      const Torus value = column_ == S::polynomials - 1 ? table[from % S::n] : 0;
      accumulator_[r] = from & S::n ? -value : value;
    }
  }

  /// The first half of a step: cuts the accumulator into balanced digits, and writes their spectra for all
  /// blocks to read. `spectra` may be `work`.
  __device__ __forceinline__ void publish(int base_log, double2* work, double2* spectra) const {
    // Half the base at each level and half a unit below the last: then the digits round and need no carries.
    Torus offset = Torus{1} << (63 - base_log * S::levels);
#pragma unroll
    for (int level = 0; level < S::levels; ++level) offset += Torus{1} << (63 - base_log * level);
#pragma unroll
    for (int level = 0; level < S::levels; ++level) {
      const auto digit = [&](Torus value) {
        const unsigned top = (value + offset) << base_log * level >> 32;
        return double(int(top >> (32 - base_log)) - (1 << (base_log - 1)));
      };
      Points x;
#pragma unroll
      for (int r = 0; r < POINTS; ++r) x[r] = {digit(accumulator_[r]), digit(accumulator_[r + POINTS])};
      fft_.forward(x, work + level * Transform::buffer_size);
      if (spectra == work) __syncthreads();
#pragma unroll
      for (int r = 0; r < POINTS; ++r) spectra[spectrum_position(level, r)] = x[r];
    }
  }

  /// This block's column of the sum of (X^<a, p> - 1) GGSW(s == p). It depends on no other block, so it
  /// can fill the wait for them.
  __device__ __forceinline__ Factors factors(int step) const {
    Factors factors = {};
#pragma unroll
    for (int pattern = 1; pattern <= S::patterns; ++pattern) {
      Torus product = 0;
#pragma unroll
      for (int bit = 0; bit < group; ++bit) product += pattern >> bit & 1 ? input_[step * group + bit] : 0;
      Points monomial;
      monomial_less_one(monomial, switch_modulus(product));
#pragma unroll
      for (int distance = 0; distance < S::polynomials; ++distance) {
#pragma unroll
        for (int level = 0; level < S::levels; ++level) {
          const double2* spectrum = key_spectrum(step, pattern, peer(distance), level);
          Points& sum = factors.of[distance][level];
#pragma unroll
          for (int r = 0; r < POINTS; ++r) {
            sum[r] =
                multiply_add(monomial[r], spectrum[key_position<S::n>(threadIdx.x * POINTS + r)], sum[r]);
          }
        }
      }
    }
    return factors;
  }

  /// Asks for a step's key ahead of time. With few ciphertexts, no other block has brought it into the cache.
  __device__ __forceinline__ void prefetch(int step) const {
#ifdef HONE_CUDA
    constexpr int line = 128 / sizeof(double2);
    constexpr int cells = S::patterns * S::polynomials * S::levels * Transform::size;
    if (step >= steps_) return;
    const double2* first = key_spectrum(step, 1, 0, 0);
#pragma unroll
    for (int cell = 0; cell < cells; cell += threads * line) {
      const unsigned mine = cell + threadIdx.x * line;
      if (mine < cells) asm volatile("prefetch.global.L2 [%0];" ::"l"(first + mine));
    }
#endif
  }

  /// The second half of a step. `spectra_at(distance)` is what the block of `peer(distance)` published.
  template <class Spectra>
  __device__ __forceinline__ void accumulate(const Factors& factors, Spectra spectra_at, double2* work) {
    Points x = {};
#pragma unroll
    for (int distance = 0; distance < S::polynomials; ++distance) {
      const double2* spectra = spectra_at(distance);
#pragma unroll
      for (int level = 0; level < S::levels; ++level) {
#pragma unroll
        for (int r = 0; r < POINTS; ++r) {
          x[r] = multiply_add(spectra[spectrum_position(level, r)], factors.of[distance][level][r], x[r]);
        }
      }
    }
    fft_.inverse(x, work);
#pragma unroll
    for (int r = 0; r < POINTS; ++r) {
      accumulator_[r] += to_torus(x[r].x);
      accumulator_[r + POINTS] += to_torus(x[r].y);
    }
  }

  /// Sample extraction: an LWE ciphertext of the constant coefficient, under the GLWE key's bits.
  __device__ __forceinline__ void extract(Torus* outputs) const {
    Torus* output = outputs + ciphertext_ * ((S::polynomials - 1) * S::n + 1) + column_ * S::n;
#pragma unroll
    for (int r = 0; r < 2 * POINTS; ++r) {
      const unsigned j = threadIdx.x + r * threads;
      if (j == 0) {
        output[0] = accumulator_[r];
      } else if (column_ < S::polynomials - 1) {
        output[S::n - j] = -accumulator_[r];
      }
    }
  }

  __device__ __forceinline__ void save(Torus* polynomial) const {
#pragma unroll
    for (int r = 0; r < 2 * POINTS; ++r) polynomial[threadIdx.x + r * threads] = accumulator_[r];
  }
  __device__ __forceinline__ void restore(const Torus* polynomial) {
#pragma unroll
    for (int r = 0; r < 2 * POINTS; ++r) accumulator_[r] = polynomial[threadIdx.x + r * threads];
  }

 private:
  /// The nearest multiple of 1 / 2N.
  __device__ __forceinline__ static unsigned switch_modulus(Torus value) {
    constexpr int dropped = 64 - log2_of(2 * S::n);
    return (value + (Torus{1} << (dropped - 1))) >> dropped;
  }

  __device__ __forceinline__ static Torus to_torus(double x) {
    return __double2ll_rn((x - rint(x)) * 0x1p64);
  }

  __device__ __forceinline__ static unsigned spectrum_position(int level, int r) {
    return level * Transform::buffer_size + r * threads + threadIdx.x;
  }

  /// The spectrum of X^power - 1. A thread's points differ only by eighth roots of unity.
  __device__ __forceinline__ static void monomial_less_one(Points& x, unsigned power) {
    double2 first;
    sincospi(power * (1 + 4 * reverse<threads>(threadIdx.x)) % (2 * S::n) * (1.0 / S::n), &first.y, &first.x);
#pragma unroll
    for (int r = 0; r < POINTS; ++r) {
      x[r] = multiply_add(first, eighth_roots[power * reverse<POINTS>(r) * (8 / POINTS) % 8], {-1, 0});
    }
  }

  __device__ __forceinline__ const double2* key_spectrum(int step, int pattern, unsigned row,
                                                         int level) const {
    const size_t ggsw = (step * S::polynomials + column_) * S::patterns + pattern - 1;
    return key_ + ((ggsw * S::polynomials + row) * S::levels + level) * Transform::size;
  }

  Transform fft_;
  const double2* key_;
  int steps_;
  unsigned column_;
  size_t ciphertext_;
  const Torus* input_;
  /// Coefficients `threadIdx.x + r * threads`.
  Torus accumulator_[2 * POINTS];
};
