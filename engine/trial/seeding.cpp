#include "engine/trial/seeding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace hone::trial {
namespace {

/// A 64-bit linear congruential generator with Knuth's constants. Only its high bits are good.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x9E3779B97F4A7C15U) {}

  std::uint32_t bits(int count) {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state_ >> (64 - count));
  }
  /// Between -1 and 1, and never zero. With both signs, a dropped term moves a long sum the most.
  double value() { return (bits(32) + 0.5) * 0x1p-31 - 1; }

 private:
  std::uint64_t state_;
};

/// By elements, not by spans: the even and the odd columns of a matrix share nothing.
bool share_bytes(const Placed& left, const Placed& right) {
  const Range both{std::max(left.span.begin, right.span.begin), std::min(left.span.end, right.span.end)};
  if (both.begin >= both.end) return false;
  if (left.elements.is_dense() && right.elements.is_dense()) return true;

  std::vector<char> marks(both.size());
  const auto marks_of = [&](std::size_t begin, std::size_t bytes) {
    const auto at = [&](std::size_t offset) {
      return marks.data() + (std::clamp(offset, both.begin, both.end) - both.begin);
    };
    return std::ranges::subrange(at(begin), at(begin + bytes));
  };
  left.elements.for_each_stretch([&](std::size_t offset, std::size_t bytes) {
    std::ranges::fill(marks_of(left.span.begin + offset, bytes), 1);
  });
  return !right.elements.all_stretches([&](std::size_t offset, std::size_t bytes) {
    return std::ranges::count(marks_of(right.span.begin + offset, bytes), 1) == 0;
  });
}

/// Every float made of these bytes is finite and modest, and they vary. So an overrun shows whether
/// it stores, adds or copies from another band; with NaN, `y[n] += x[n]` could leave the same bits.
void fill_guards(const Layout& layout, std::byte* block) {
  Random random(0);
  std::size_t next = 0;
  const auto fill_up_to = [&](std::size_t end) {
    for (; next < end; ++next) block[next] = static_cast<std::byte>(0x3C + random.bits(3));
  };
  for (const Region& region : layout.regions) {
    fill_up_to(region.range.begin);
    next = region.range.end;
  }
  fill_up_to(layout.size);
}

bool has_unsigned_zero(DType dtype) { return dtype == DType::f8e4m3fnuz || dtype == DType::f8e5m2fnuz; }

void poison(const Placed& tensor, std::byte* lowest, Random random) {
  const DType dtype = tensor.spec.dtype;
  // All ones is a NaN in every format that has a negative zero, and in e8m0.
  const int pattern = !is_floating(dtype) ? 0xA5 : has_unsigned_zero(dtype) ? 0x80 : 0xFF;
  tensor.elements.for_each_stretch([&](std::size_t offset, std::size_t bytes) {
    if (dtype == DType::boolean) {
      // Either constant would be the right answer for some kernel.
      std::generate_n(lowest + offset, bytes, [&] { return static_cast<std::byte>(random.bits(1)); });
    } else {
      std::memset(lowest + offset, pattern, bytes);
    }
  });
}

/// Calls `action` with an unsigned integer as wide as the floating-point `dtype`.
template <class Action>
auto with_bits_of(DType dtype, const Action& action) {
  switch (size_of(dtype)) {
    case 1: return action(std::uint8_t{});
    case 2: return action(std::uint16_t{});
    case 4: return action(std::uint32_t{});
    default: return action(std::uint64_t{});
  }
}

/// Zeros of either sign. e8m0 has no zero, and there it means cleared memory.
template <class Bits>
bool is_all_zeros(const Placed& tensor, const std::byte* lowest) {
  const DType dtype = tensor.spec.dtype;
  const int sign_bits = has_unsigned_zero(dtype) || dtype == DType::f8e8m0fnu ? 0 : 1;
  const auto magnitude = static_cast<Bits>(std::numeric_limits<Bits>::max() >> sign_bits);
  return tensor.elements.all_runs([&](const Run& run) {
    for (std::size_t i = 0; i < run.count; ++i) {
      Bits bits;
      std::memcpy(&bits, lowest + run.offset + i * run.step, sizeof bits);
      if ((bits & magnitude) != 0) return false;
    }
    return true;
  });
}

template <class Bits>
void randomize(const Placed& tensor, std::byte* lowest, Random random) {
  const auto fill = [&](const auto& next) {
    tensor.elements.all_runs([&](const Run run) {
      for (std::size_t i = 0; i < run.count; ++i) {
        const auto value = next();
        std::memcpy(lowest + run.offset + i * run.step, &value, sizeof value);
      }
      return true;
    });
  };
  if constexpr (sizeof(Bits) == sizeof(double)) {
    fill([&] { return random.value(); });
  } else if constexpr (sizeof(Bits) == sizeof(float)) {
    fill([&] { return static_cast<float>(random.value()); });
  } else {
    // Encoding is slow, and a narrow float has few values in this range to choose from anyway.
    constexpr int choice_bits = 13;
    const DType dtype = tensor.spec.dtype;
    std::array<Bits, 1 << choice_bits> choices{};
    for (Bits& choice : choices) {
      const double value = random.value();
      choice =
          static_cast<Bits>(detail::encode_float(dtype, dtype == DType::f8e8m0fnu ? std::abs(value) : value));
    }
    fill([&] { return choices[random.bits(choice_bits)]; });
  }
}

bool needs_random_values(const Layout& layout, const Placed& tensor, const std::byte* block) {
  const DType dtype = tensor.spec.dtype;
  if (!is_floating(dtype) || tensor.span.size() == 0) return false;
  const bool is_zero = with_bits_of(
      dtype, [&]<class Bits>(Bits) { return is_all_zeros<Bits>(tensor, block + tensor.span.begin); });
  // Random floats could be wild indices to a tensor of integers.
  return is_zero && std::ranges::none_of(layout.tensors, [&](const Placed& other) {
           return other.spec.dtype != dtype && share_bytes(tensor, other);
         });
}

}  // namespace

std::vector<bool> tensors_to_poison(const Layout& layout) {
  std::vector<bool> poisoned;
  for (const Placed& tensor : layout.tensors) {
    const auto overlaps = [&](const Placed& other) {
      return &other != &tensor && share_bytes(tensor, other);
    };
    poisoned.push_back(tensor.spec.output && std::ranges::none_of(layout.tensors, overlaps));
  }
  return poisoned;
}

void seed(const Layout& layout, const std::vector<bool>& poisoned, bool seed_zeros, std::byte* block) {
  fill_guards(layout, block);
  // All are judged before any is changed, since they may overlap.
  std::vector<bool> zeros(layout.tensors.size());
  for (std::size_t i = 0; i < layout.tensors.size(); ++i) {
    zeros[i] = seed_zeros && !poisoned[i] && needs_random_values(layout, layout.tensors[i], block);
  }
  for (std::size_t i = 0; i < layout.tensors.size(); ++i) {
    const Placed& tensor = layout.tensors[i];
    std::byte* lowest = block + tensor.span.begin;
    const Random random(i + 1);
    if (poisoned[i]) poison(tensor, lowest, random);
    if (zeros[i])
      with_bits_of(tensor.spec.dtype, [&]<class Bits>(Bits) { randomize<Bits>(tensor, lowest, random); });
  }
}

}  // namespace hone::trial
