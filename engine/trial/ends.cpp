#include "engine/trial/ends.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <tuple>

#include "engine/trial/decoding.h"

namespace hone::trial {
namespace {

/// Fewer are more likely parameters than data.
constexpr std::size_t min_elements = 8;

using Extremes = std::pair<std::uint64_t, std::uint64_t>;

template <class Number>
Extremes beyond_integers(const Placed& tensor, const std::byte* block) {
  if (tensor.spec.dtype == DType::boolean) return {0, 1};
  using Limits = std::numeric_limits<Number>;
  Number low = Limits::max(), high = Limits::min();
  tensor.elements.for_each([&, lowest = block + tensor.span.begin](std::size_t offset) {
    Number number{};
    std::memcpy(&number, lowest + offset, sizeof number);
    low = std::min(low, number);
    high = std::max(high, number);
  });
  return {low == 0 || low == Limits::min() ? low : low - 1, high == Limits::max() ? high : high + 1};
}

Extremes beyond_floats(const Placed& tensor, const std::byte* block) {
  const DType dtype = tensor.spec.dtype;
  double low = INFINITY, high = -INFINITY;
  std::array<double, 512> values{};
  tensor.elements.for_each_stretch([&](std::size_t offset, std::size_t bytes) {
    const std::size_t size = size_of(dtype);
    for (std::size_t done = 0; done < bytes; done += values.size() * size) {
      const std::size_t count = std::min(values.size(), (bytes - done) / size);
      decode_floats(dtype, block + tensor.span.begin + offset + done, count, values.data());
      for (const double value : std::span(values).first(count)) {
        if (!std::isfinite(value)) continue;
        low = std::min(low, value);
        high = std::max(high, value);
      }
    }
  });
  if (low > high) low = high = 0;
  const auto encode = [&](double beyond, double within) {
    const std::uint64_t bits = detail::encode_float(dtype, beyond);
    return std::isfinite(detail::decode_float(dtype, bits)) ? bits : detail::encode_float(dtype, within);
  };
  // The two differ in magnitude, so that the greatest magnitude lies at one end too.
  const double magnitude = std::max(high, -low);
  return {encode(low < 0 ? -1.5 * magnitude : low / 2, low),
          encode(high > 0 ? 2 * magnitude : high / 2, high)};
}

}  // namespace

std::vector<Placed> tensors_with_ends(const Layout& layout) {
  std::vector<Placed> floats, integers;
  for (const Placed& tensor : layout.tensors) {
    if (tensor.spec.dtype == DType::opaque || tensor.elements.count() < min_elements ||
        layout.is_poisoned(tensor) || layout.is_punned(tensor))
      continue;
    (is_floating(tensor.spec.dtype) ? floats : integers).push_back(tensor);
  }
  return floats.empty() ? integers : floats;
}

Ends::Ends(const Placed& tensor, const std::byte* block) {
  const DType dtype = tensor.spec.dtype;
  const std::size_t last = tensor.elements.count() - 1;
  const auto offset_of = [&](std::size_t position) {
    return tensor.span.begin + tensor.elements.offset_of(position);
  };
  neighbours_ = {{{offset_of(0)}, {offset_of(last)}}};
  std::memcpy(&neighbours_[0].bits, block + offset_of(1), size_of(dtype));
  std::memcpy(&neighbours_[1].bits, block + offset_of(last - 1), size_of(dtype));
  std::tie(least_, greatest_) =
      is_floating(dtype) ? beyond_floats(tensor, block) : with_bits_of(dtype, [&]<class Bits>(Bits) {
        return is_signed_integer(dtype) ? beyond_integers<std::make_signed_t<Bits>>(tensor, block)
                                        : beyond_integers<Bits>(tensor, block);
      });
}

std::array<Ends::Element, 2> Ends::changed(Seeding seeding) const {
  if (seeding == Seeding::plain_ends) return neighbours_;
  const bool rises = seeding == Seeding::greatest_last;
  return {{{neighbours_[0].offset, rises ? least_ : greatest_},
           {neighbours_[1].offset, rises ? greatest_ : least_}}};
}

}  // namespace hone::trial
