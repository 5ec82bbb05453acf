// A config's certificate, in the form that a warm launch tests.
#pragma once

#include <bit>
#include <cstring>
#include <vector>

#include "engine/records/certificates.h"

namespace hone::detail {

class ShapeTest {
 public:
  /// For a config that needs no certificate.
  ShapeTest() = default;
  /// `certificate` may be null. Only the types of `arguments` matter.
  ShapeTest(const stored::Certificate* certificate, Arguments arguments);

  /// A shortcut: it says yes only where `coverage` says `covered`, and most often there.
  [[gnu::always_inline]] bool plainly_covers(const ArgumentData* arguments) const {
    const auto* bytes = reinterpret_cast<const char*>(arguments);
    for (const Multiples& multiples : values_) {
      if (!multiples.contain(read<std::uint64_t>(bytes + multiples.offset))) [[unlikely]]
        return false;
    }
    if (has_only_values_) [[likely]]
      return true;
    for (const Multiples& multiples : dimensions_) {
      if (!multiples.contain(read<const std::int64_t*>(bytes + multiples.offset)[multiples.axis]))
        return false;
    }
    return has_shortcut_;
  }

  Coverage coverage(const ArgumentData* arguments) const {
    return is_exempt_ ? Coverage::covered
                      : coverage_of(certificate_ ? &*certificate_ : nullptr, {arguments, argument_count_});
  }

  /// Whether it would say the same as `other`, for one config of one overload.
  bool equals(const ShapeTest& other) const {
    if (!certificate_ || !other.certificate_)
      return is_exempt_ == other.is_exempt_ && !certificate_ && !other.certificate_;
    return certificate_->ranges == other.certificate_->ranges &&
           certificate_->failures == other.certificate_->failures;
  }

 private:
  /// `first`, and the next `steps` multiples of a divisor.
  struct Multiples {
    /// Multiplying by the inverse of the divisor's odd part divides its multiples exactly, and makes all else
    /// large.
    bool contain(std::uint64_t value) const { return std::rotr((value - first) * inverse, twos) <= steps; }

    /// In bytes from the first argument: of a value, or of the pointer to a shape.
    std::uint32_t offset = 0;
    std::uint8_t axis = 0;
    std::uint8_t twos = 0;
    std::uint64_t first = 0;
    std::uint64_t inverse = 1;
    std::uint64_t steps = 0;
  };

  template <class T>
  static T read(const char* bytes) {
    T value{};
    std::memcpy(static_cast<void*>(&value), bytes, sizeof(std::uint64_t));
    return value;
  }

  /// Both return false where the shortcut cannot tell.
  bool add(const stored::Range* range, std::size_t offset, std::optional<int> axis = {});
  bool add_argument(std::uint8_t position, const ArgumentData& argument);

  std::vector<Multiples> values_;
  std::vector<Multiples> dimensions_;
  bool has_only_values_ = true;
  bool has_shortcut_ = true;
  bool is_exempt_ = true;
  std::optional<stored::Certificate> certificate_;
  std::size_t argument_count_ = 0;
};

}  // namespace hone::detail
