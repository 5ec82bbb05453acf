#include "engine/trial/ends.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <ranges>
#include <tuple>

#include "engine/trial/decoding.h"

namespace hone::trial {
namespace {

/// Fewer are more likely parameters than data.
constexpr std::size_t min_elements = 8;
/// So many floats at each end rise to the extreme, in case a mask hides the very last.
constexpr std::size_t steps = 4;

/// A tensor's elements by their positions.
struct Numbers {
  std::size_t count() const { return tensor.elements.count(); }
  std::size_t offset(std::size_t position) const {
    return tensor.span.begin +
           (tensor.elements.is_dense() ? position * size : tensor.elements.offset_of(position));
  }
  std::uint64_t bits(std::size_t position) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, block + offset(position), size);
    return bits;
  }
  double operator[](std::size_t position) const {
    if (is_floating(dtype)) return decode_float(dtype, block + offset(position));
    const std::size_t unused = 64 - 8 * size;
    return is_signed_integer(dtype)
               ? static_cast<double>(static_cast<std::int64_t>(bits(position) << unused) >> unused)
               : static_cast<double>(bits(position));
  }

  /// The positions of the least and the greatest that are finite.
  std::array<std::size_t, 2> extremes() const {
    std::array<std::size_t, 2> positions{};
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (std::size_t i = 0; i < count(); ++i) {
      const double value = (*this)[i];
      if (!std::isfinite(value)) continue;
      if (value < low) std::tie(low, positions[0]) = std::pair(value, i);
      if (value > high) std::tie(high, positions[1]) = std::pair(value, i);
    }
    return positions;
  }

  const Placed& tensor;
  const std::byte* block;
  DType dtype = tensor.spec.dtype;
  std::size_t size = tensor.spec.item_size;
};

/// Leaves `extreme` at `end` and nowhere else.
void move_to(std::size_t end, std::uint64_t extreme, std::uint64_t opposite, const Numbers& numbers,
             const auto& set) {
  const auto positions = std::views::iota(std::size_t{0}, numbers.count());
  const auto is_extreme = [&](std::size_t i) { return numbers.bits(i) == extreme; };
  const auto other = std::ranges::find_if(
      positions, [&](std::size_t i) { return !is_extreme(i) && numbers.bits(i) != opposite; });
  // One that is unique changes places with the end.
  const std::uint64_t filler = std::ranges::count_if(positions, is_extreme) == 1 ? numbers.bits(end)
                               : other != positions.end()                        ? numbers.bits(*other)
                                                                                 : opposite;
  for (const std::size_t i : positions) {
    if (is_extreme(i)) set(i, filler);
  }
  set(end, extreme);
}

}  // namespace

bool may_hide_extremes(const Layout& layout, const Placed& tensor, const std::byte* block) {
  if (tensor.spec.dtype == DType::opaque || tensor.elements.count() < min_elements ||
      layout.is_poisoned(tensor) || layout.is_punned(tensor))
    return false;
  const Numbers numbers{tensor, block};
  bool rises = false, falls = false;
  for (std::size_t i = 1; i < numbers.count() && !(rises && falls); ++i) {
    rises |= numbers[i] > numbers[i - 1];
    falls |= numbers[i] < numbers[i - 1];
  }
  return rises && falls;
}

Ends plain_ends(const Placed& tensor, const std::byte* block) {
  const Numbers numbers{tensor, block};
  const std::size_t last = numbers.count() - 1;
  std::size_t after_first = 1, before_last = last - 1;
  while (after_first < last && numbers.bits(after_first) == numbers.bits(0)) ++after_first;
  while (before_last > 0 && numbers.bits(before_last) == numbers.bits(last)) --before_last;
  return {{numbers.offset(0), numbers.offset(last)}, {numbers.bits(after_first), numbers.bits(before_last)}};
}

std::optional<Ends> extreme_ends(const Placed& tensor, const std::byte* block) {
  const Numbers numbers{tensor, block};
  if (!is_floating(numbers.dtype)) return std::nullopt;
  // A sample's extremes, and far beyond them.
  double magnitude = 0;
  for (std::size_t i = 0; i < numbers.count(); i += numbers.count() / 4096 | 1) {
    if (std::isfinite(numbers[i])) magnitude = std::max(magnitude, std::abs(numbers[i]));
  }
  return Ends{{numbers.offset(0), numbers.offset(numbers.count() - 1)},
              {detail::encode_float(numbers.dtype, -3 * magnitude),
               detail::encode_float(numbers.dtype, 3 * magnitude)}};
}

void move_extremes(const Placed& tensor, Greatest greatest, bool has_few_values, std::byte* block) {
  const Numbers numbers{tensor, block};
  const auto set = [&](std::size_t position, std::uint64_t bits) {
    std::memcpy(block + numbers.offset(position), &bits, numbers.size);
  };
  auto [first, last] = numbers.extremes();
  if (greatest == Greatest::first) std::swap(first, last);
  const std::size_t end = numbers.count() - 1;
  if (!is_floating(numbers.dtype) || has_few_values) {
    if (greatest == Greatest::dropped) return;
    const std::uint64_t at_first = numbers.bits(first), at_last = numbers.bits(last);
    move_to(0, at_first, at_last, numbers, set);
    return move_to(end, at_last, at_first, numbers, set);
  }

  // Floats agree within a tolerance, so the others must keep their distance.
  const double from = numbers[first], to = numbers[last], middle = from / 2 + to / 2;
  const auto towards = [&](double value, double part) {
    return detail::encode_float(numbers.dtype, middle + (value - middle) * part);
  };
  // Encoding is slow, and a narrow float has few values.
  std::vector<std::optional<std::uint64_t>> known(numbers.size <= 2 ? 1 << 16 : 1);
  for (std::size_t i = 0; i <= end; ++i) {
    std::optional<std::uint64_t>& bits = known[numbers.size <= 2 ? numbers.bits(i) : 0];
    if (!bits || numbers.size > 2)
      bits = std::isfinite(numbers[i]) ? towards(numbers[i], 0.25) : numbers.bits(i);
    set(i, *bits);
  }
  for (std::size_t i = 0; i < steps && greatest != Greatest::dropped; ++i) {
    const double part = 1 - 0.15 * static_cast<double>(i);
    set(i, towards(from, part));
    set(end - i, towards(to, part));
  }
}

}  // namespace hone::trial
