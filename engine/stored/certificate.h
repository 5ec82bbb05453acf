// The shapes at which a config has passed its check. A launch's shape is its integer arguments, and the size,
// the dimensions and the strides of each tensor. This is a stored format.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "cache/format/digest.h"

namespace hone::stored {

/// One integer of a launch's shape.
struct Quantity {
  /// A tensor's `value` is its size.
  enum class Kind : std::uint8_t { value, dimension, stride };

  /// Among the caller's arguments.
  std::uint8_t position = 0;
  Kind kind = Kind::value;
  /// 1 for the last, 2 for the one before it, and so on.
  std::uint8_t axis = 0;

  auto operator<=>(const Quantity&) const = default;
};

/// The multiples of `divisor` from `low` to `high`. The bounds are rounded outwards, to the powers of two.
struct Range {
  Quantity quantity;
  /// The greatest common divisor of the values that passed.
  std::uint64_t divisor = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool operator==(const Range&) const = default;
};

void fields(auto& archive, Range& range) {
  archive(range.quantity.position, range.quantity.kind, range.quantity.axis, range.divisor, range.low,
          range.high);
}

/// A value that lay outside the range that had passed until then.
struct Outlier {
  Range passed;
  std::int64_t value = 0;

  bool operator==(const Outlier&) const = default;
};

void fields(auto& archive, Outlier& outlier) { archive(outlier.passed, outlier.value); }

struct Certificate {
  /// The digests of their JSON. The configs of a tuning share one certificate until they are checked again.
  std::vector<cache::Digest> configs;
  /// Sorted by their quantities.
  std::vector<Range> ranges;
  /// For each check that failed, what was new about its launch.
  std::vector<std::vector<Outlier>> failures;
};

void fields(auto& archive, Certificate& certificate) {
  archive(certificate.configs, certificate.ranges, certificate.failures);
}

}  // namespace hone::stored
