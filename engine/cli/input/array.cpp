#include "engine/cli/input/array.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

namespace hone::cli {
namespace {

// The standard fixes what its engines return but not what its distributions do, so none is used.
std::uint64_t random_element(DType dtype, std::uint64_t random) {
  // Its low half is a finite 16-bit float too, and two of them are a finite double.
  if (dtype == DType::opaque) return random_element(DType::f32, random) & ~std::uint64_t{0x4000};
  if (dtype == DType::boolean) return random >> 63;
  if (is_integer(dtype)) return random >> 60;
  if (dtype == DType::f8e8m0fnu)
    return detail::encode_float(dtype, std::ldexp(0.125, static_cast<int>(random % 7)));
  return detail::encode_float(dtype, static_cast<double>(random >> 11) * 0x1p-52 - 1);
}

}  // namespace

std::optional<std::size_t> count_bytes(DType dtype, const Shape& shape) {
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t dimension : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(dimension, 1), &bytes)) return std::nullopt;
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

std::string random_bytes(DType dtype, std::size_t count, std::string_view name) {
  // Whether `char` has a sign differs between machines.
  const std::vector<unsigned char> letters(name.begin(), name.end());
  std::seed_seq seed(letters.begin(), letters.end());
  std::mt19937_64 generator(seed);

  std::string bytes(count, '\0');
  const std::size_t item_size = dtype == DType::opaque ? sizeof(float) : size_of(part_of(dtype));
  // Drawing gigabytes would take longer than their tuning. A prime period agrees with no stride.
  const std::size_t period = 1'048'573 * item_size;
  for (std::size_t offset = 0; offset < std::min(count, period); offset += item_size) {
    const std::uint64_t bits = random_element(part_of(dtype), generator());
    std::memcpy(&bytes[offset], &bits, std::min(item_size, count - offset));
  }
  for (std::size_t offset = period; offset < count; offset += period)
    std::memcpy(&bytes[offset], bytes.data(), std::min(period, count - offset));
  return bytes;
}

}  // namespace hone::cli
