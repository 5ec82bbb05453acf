#include "engine/dispatch/shape_test.h"

namespace hone::detail {
namespace {

using stored::Quantity;
using stored::Range;

/// The same values, with bounds that are among them. None if it is empty, or holds negative ones.
std::optional<Range> tightened(const Range* range) {
  if (range == nullptr || range->low < 0 || range->high < range->low) return std::nullopt;
  if (range->divisor == 0)
    return range->low == 0 ? std::optional(Range{range->quantity, 1, 0, 0}) : std::nullopt;
  const std::uint64_t step = range->divisor;
  const std::uint64_t last = static_cast<std::uint64_t>(range->high) / step * step;
  if (last < static_cast<std::uint64_t>(range->low)) return std::nullopt;
  const std::uint64_t first = last - (last - static_cast<std::uint64_t>(range->low)) / step * step;
  return Range{range->quantity, step, static_cast<std::int64_t>(first), static_cast<std::int64_t>(last)};
}

/// What the products of two tight ranges' values lie in.
std::optional<Range> times(std::optional<Range> left, const std::optional<Range>& right) {
  if (!left || !right || __builtin_mul_overflow(left->divisor, right->divisor, &left->divisor) ||
      __builtin_mul_overflow(left->high, right->high, &left->high))
    return std::nullopt;
  left->low *= right->low;
  return left;
}

bool implies(const std::optional<Range>& narrow, const Range* other) {
  const std::optional<Range> wide = tightened(other);
  return narrow && wide && narrow->divisor % wide->divisor == 0 && wide->low <= narrow->low &&
         narrow->high <= wide->high;
}

}  // namespace

ShapeTest::ShapeTest(const stored::Certificate* certificate, Arguments arguments)
    : is_exempt_(false), argument_count_(arguments.size()) {
  if (certificate != nullptr) certificate_ = {{}, certificate->ranges, certificate->failures};
  has_shortcut_ = certificate_ && certificate_->failures.empty();
  for (std::size_t i = 0; has_shortcut_ && i < arguments.size(); ++i)
    has_shortcut_ = add_argument(static_cast<std::uint8_t>(i), arguments[i]);
  has_only_values_ = has_shortcut_ && dimensions_.empty();
}

bool ShapeTest::add(const Range* range, std::size_t offset, std::optional<int> axis) {
  const std::optional<Range> tight = tightened(range);
  if (!tight) return false;
  const int twos = std::countr_zero(tight->divisor);
  const std::uint64_t odd = tight->divisor >> twos;
  // Each of Newton's steps doubles the bits that are right, from 3 on.
  std::uint64_t inverse = odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
  (axis ? dimensions_ : values_)
      .push_back({static_cast<std::uint32_t>(offset), static_cast<std::uint8_t>(axis.value_or(0)),
                  static_cast<std::uint8_t>(twos), static_cast<std::uint64_t>(tight->low), inverse,
                  static_cast<std::uint64_t>(tight->high - tight->low) / tight->divisor});
  return true;
}

bool ShapeTest::add_argument(std::uint8_t position, const ArgumentData& argument) {
  const auto range_of = [&](Quantity::Kind kind, int axis = 0) {
    return find_range(*certificate_, {position, kind, static_cast<std::uint8_t>(axis)});
  };
  const std::size_t offset = position * sizeof(ArgumentData);
  const Range* value = range_of(Quantity::Kind::value);
  if (argument.type.kind == ArgumentKind::number)
    return is_floating(argument.type.dtype) || add(value, offset + offsetof(ArgumentData, bits));
  if (argument.type.kind != ArgumentKind::tensor) return true;
  if (argument.footprint.loose_axes() != 0) return false;

  // The strides of a packed tensor, and its size, are products of its dimensions.
  const int rank = argument.type.rank;
  std::optional<Range> product = Range{{}, 1, 1, 1};
  for (int axis = 1; axis <= rank; ++axis) {
    const Range* dimension = range_of(Quantity::Kind::dimension, axis);
    const bool is_added = rank == 1 ? add(dimension, offset + offsetof(ArgumentData, size))
                                    : add(dimension, offset + offsetof(ArgumentData, shape), rank - axis);
    if (!is_added || !implies(product, range_of(Quantity::Kind::stride, axis))) return false;
    product = times(product, tightened(dimension));
  }
  return implies(product, value) || add(value, offset + offsetof(ArgumentData, size));
}

}  // namespace hone::detail
