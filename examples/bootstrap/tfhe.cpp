#include "tfhe.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace tfhe {
namespace {

void check(const Parameters& parameters) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(rule);
  };
  const int size = parameters.polynomial_size;
  require(size >= 256 && size <= 16384 && std::has_single_bit(static_cast<unsigned>(size)),
          "polynomial_size must be a power of two from 256 to 16384");
  require(parameters.lwe_dimension > 0 && parameters.glwe_dimension > 0, "the dimensions must be positive");
  require(parameters.group >= 1 && parameters.group <= 4 && parameters.lwe_dimension % parameters.group == 0,
          "group must be 1 to 4, and divide lwe_dimension");
  require(parameters.base_log >= 1 && parameters.base_log <= 31, "base_log must be 1 to 31");
  require(parameters.levels >= 1 && parameters.levels <= 63 / parameters.base_log,
          "levels must be at least 1, and keep at most 63 bits");
}

double as_fraction(Torus value) {
  return std::ldexp(static_cast<double>(static_cast<std::int64_t>(value)), -64);
}

/// Adds `mask * bits` modulo X^N + 1, exactly.
void add_product(std::span<Torus> sum, std::span<const Torus> mask, std::span<const Torus> bits) {
  // X^j times the mask is a window on the negated mask followed by the mask.
  const std::size_t size = mask.size();
  std::vector<Torus> both(2 * size);
  std::vector<const Torus*> windows;
  for (std::size_t j = 0; j < size; ++j) {
    both[j] = -mask[j];
    both[size + j] = mask[j];
    if (bits[j] != 0) windows.push_back(&both[size - j]);
  }
  // A few sums at a time stay in registers.
  constexpr std::size_t width = 16;
  for (std::size_t first = 0; first < size; first += width) {
    std::array<Torus, width> part{};
    for (const Torus* window : windows) {
#pragma GCC unroll 16
      for (std::size_t i = 0; i < width; ++i) part[i] += window[first + i];
    }
    for (std::size_t i = 0; i < width; ++i) sum[first + i] += part[i];
  }
}

}  // namespace

std::vector<Torus> look_up_table(const Parameters& parameters, const Function& function) {
  const std::size_t size = parameters.polynomial_size;
  const std::size_t run = size / messages;
  std::vector<Torus> table(size);
  for (std::size_t j = 0; j < size; ++j) {
    // The last half run serves message 0 with a negative error, and is negated as it wraps around.
    const std::size_t message = (j + run / 2) / run;
    table[j] = message < messages ? function[message] * message_unit : -(function[0] * message_unit);
  }
  return table;
}

Secret::Secret(const Parameters& parameters, std::uint64_t seed) : parameters_(parameters), random_(seed) {
  check(parameters);
  lwe_key_.resize(parameters.input_size() - 1);
  glwe_key_.resize(parameters.output_size() - 1);
  for (Torus& bit : lwe_key_) bit = random_() & 1;
  for (Torus& bit : glwe_key_) bit = random_() & 1;
}

Torus Secret::noise(double deviation) {
  return static_cast<Torus>(std::llround(normal_(random_) * deviation * 0x1p64));
}

unsigned Secret::pattern_of(int step) const {
  unsigned pattern = 0;
  for (int bit = 0; bit < parameters_.group; ++bit)
    pattern |= lwe_key_[step * parameters_.group + bit] << bit;
  return pattern;
}

std::vector<Torus> Secret::encrypt_zero() {
  const std::size_t size = parameters_.polynomial_size;
  std::vector<Torus> ciphertext(glwe_key_.size() + size);
  const std::span masks = std::span(ciphertext).first(glwe_key_.size());
  const std::span body = std::span(ciphertext).last(size);
  for (Torus& value : masks) value = random_();
  for (Torus& value : body) value = noise(parameters_.glwe_noise);
  for (std::size_t first = 0; first < masks.size(); first += size) {
    add_product(body, masks.subspan(first, size), std::span(glwe_key_).subspan(first, size));
  }
  return ciphertext;
}

std::vector<Torus> Secret::bootstrap_key() {
  const std::size_t size = parameters_.polynomial_size;
  const std::size_t polynomials = parameters_.polynomials();
  const std::size_t levels = parameters_.levels;
  const std::size_t column_size = parameters_.patterns() * polynomials * levels * size;
  std::vector<Torus> key(parameters_.steps() * polynomials * column_size);
  for (int step = 0; step < parameters_.steps(); ++step) {
    Torus* to = &key[step * polynomials * column_size];
    for (int pattern = 1; pattern <= parameters_.patterns(); ++pattern) {
      const Torus bit = pattern_of(step) == static_cast<unsigned>(pattern) ? 1 : 0;
      for (std::size_t row = 0; row < polynomials; ++row) {
        for (std::size_t level = 0; level < levels; ++level, to += size) {
          std::vector<Torus> glwe = encrypt_zero();
          glwe[row * size] += bit << (64 - parameters_.base_log * (level + 1));
          for (std::size_t column = 0; column < polynomials; ++column) {
            std::copy_n(&glwe[column * size], size, to + column * column_size);
          }
        }
      }
    }
  }
  return key;
}

std::vector<Torus> Secret::encrypt(std::span<const unsigned> plain) {
  std::vector<Torus> inputs;
  for (const unsigned message : plain) {
    Torus body = message * message_unit + noise(parameters_.lwe_noise);
    for (const Torus bit : lwe_key_) body += bit * inputs.emplace_back(random_());
    inputs.push_back(body);
  }
  return inputs;
}

Torus Secret::output_phase(std::span<const Torus> outputs, std::size_t index) const {
  const std::span output = outputs.subspan(index * parameters_.output_size(), parameters_.output_size());
  return output.back() - std::inner_product(glwe_key_.begin(), glwe_key_.end(), output.begin(), Torus{0});
}

std::vector<unsigned> Secret::decrypt(std::span<const Torus> outputs) const {
  std::vector<unsigned> plain(outputs.size() / parameters_.output_size());
  for (std::size_t i = 0; i < plain.size(); ++i) {
    plain[i] = (output_phase(outputs, i) + message_unit / 2) / message_unit;
  }
  return plain;
}

std::vector<double> Secret::output_errors(std::span<const Torus> outputs,
                                          std::span<const unsigned> plain) const {
  std::vector<double> errors(plain.size());
  for (std::size_t i = 0; i < plain.size(); ++i) {
    errors[i] = as_fraction(output_phase(outputs, i) - plain[i] * message_unit);
  }
  return errors;
}

std::vector<double> Secret::switched_errors(std::span<const Torus> inputs,
                                            std::span<const unsigned> plain) const {
  const Torus unit = (Torus{1} << 63) / parameters_.polynomial_size;
  const auto rounded = [&](Torus value) { return (value + unit / 2) / unit * unit; };
  std::vector<double> errors(plain.size());
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const std::span input = inputs.subspan(i * parameters_.input_size(), parameters_.input_size());
    Torus phase = rounded(input.back());
    for (std::size_t first = 0; first < lwe_key_.size(); first += parameters_.group) {
      phase -= rounded(
          std::inner_product(&input[first], &input[first + parameters_.group], &lwe_key_[first], Torus{0}));
    }
    errors[i] = as_fraction(phase - plain[i] * message_unit);
  }
  return errors;
}

}  // namespace tfhe
