// The owner's side of TFHE: keys, encryption and decryption, on the host.
//
// A demonstration, not for protecting data: the generator is predictable, and nothing takes constant time.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace tfhe {

/// A real number modulo 1, in units of 2^-64.
using Torus = std::uint64_t;

/// Messages have 4 bits, below a bit of padding that keeps them in the torus's first half.
constexpr unsigned messages = 16;
constexpr Torus message_unit = (Torus{1} << 63) / messages;
/// A ciphertext decrypts right while its error is below this fraction of the torus.
constexpr double largest_error = 0.25 / messages;

/// The result for each message.
using Function = std::array<unsigned, messages>;

/// The defaults are the full size.
struct Parameters {
  int lwe_dimension = 742;
  int glwe_dimension = 1;
  int polynomial_size = 2048;
  /// The decomposition keeps `levels` digits of `base_log` bits.
  int base_log = 23;
  int levels = 1;
  /// Standard deviations, as fractions of the torus.
  double lwe_noise = 7.07e-6;
  double glwe_noise = 2.94e-16;
  /// The key bits that one step takes: 1 is the classic bootstrap, and more is multi-bit.
  int group = 1;

  int steps() const { return lwe_dimension / group; }
  int polynomials() const { return glwe_dimension + 1; }
  int patterns() const { return (1 << group) - 1; }
  int input_size() const { return lwe_dimension + 1; }
  int output_size() const { return glwe_dimension * polynomial_size + 1; }
};

/// The polynomial that a bootstrap rotates: a run of equal coefficients around each message.
std::vector<Torus> look_up_table(const Parameters& parameters, const Function& function);

class Secret {
 public:
  /// Throws std::invalid_argument for parameters that the kernels cannot take.
  Secret(const Parameters& parameters, std::uint64_t seed);

  const Parameters& parameters() const { return parameters_; }

  /// For each step and each pattern but 0, a GGSW ciphertext of whether the step's key bits are that pattern.
  /// The shape is [steps, columns, patterns, rows, levels, N].
  std::vector<Torus> bootstrap_key();

  /// An LWE ciphertext of `input_size()` for each message.
  std::vector<Torus> encrypt(std::span<const unsigned> plain);
  /// The messages in a bootstrap's outputs, of `output_size()` each. One whose padding is set is 16 or more.
  std::vector<unsigned> decrypt(std::span<const Torus> outputs) const;

  /// How far each output is from its message, as a fraction of the torus.
  std::vector<double> output_errors(std::span<const Torus> outputs, std::span<const unsigned> plain) const;
  /// The same for each input, once rounded to multiples of 1 / 2N as a bootstrap does.
  std::vector<double> switched_errors(std::span<const Torus> inputs, std::span<const unsigned> plain) const;

 private:
  Torus noise(double deviation);
  unsigned pattern_of(int step) const;
  Torus output_phase(std::span<const Torus> outputs, std::size_t index) const;
  /// The masks and then the body of a GLWE ciphertext of zero.
  std::vector<Torus> encrypt_zero();

  Parameters parameters_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  /// Zeros and ones.
  std::vector<Torus> lwe_key_;
  std::vector<Torus> glwe_key_;
};

}  // namespace tfhe
