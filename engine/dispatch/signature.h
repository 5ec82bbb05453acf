// A launch's signature: all of its arguments that can change the code or the tuning, as a few words.
#pragma once

#include <bit>

#include "engine/dispatch/launch.h"
#include "engine/dispatch/table.h"

namespace hone::dispatch {

/// Three for each argument at most, and one for the overrides.
inline constexpr std::size_t max_signature_words = 3 * frontend::max_parameters + 1;

/// The exponent of the power of two that a dimension rounds up to; 63 for an empty one.
inline std::uint64_t bucket_of(std::int64_t dimension) {
  return 63 ^ static_cast<std::uint64_t>(__builtin_clzll(2 * static_cast<std::uint64_t>(dimension) - 1));
}

/// The addresses that a tensor's elements lie between.
struct ByteRange {
  std::uint64_t begin;
  std::uint64_t end;

  static ByteRange of(const ArgumentData& tensor, frontend::Reach reach) {
    return {tensor.bits + static_cast<std::uint64_t>(reach.begin) * tensor.type.item_size,
            tensor.bits + static_cast<std::uint64_t>(reach.end) * tensor.type.item_size};
  }
  bool overlaps(const ByteRange& other) const { return begin < other.end && other.begin < end; }
};

/// Each argument gives its type. A tensor adds its dimensions' buckets and three flags, and if it
/// overlaps earlier tensors, which. Without `Placed`, it stops and returns false at a raw pointer, whose
/// device and size must be found first.
template <bool Placed>
[[gnu::always_inline]] inline bool write_signature(std::span<const ArgumentData> arguments, Words& words) {
  enum Flag : std::uint8_t { misaligned = 1, wide = 2, overlapping = 4 };
  ByteRange ranges[frontend::max_parameters];
  ByteRange* next_range = ranges;
  for (const ArgumentData& argument : arguments) {
    words.push(std::bit_cast<std::uint64_t>(argument.type));
    if (argument.type.kind < ArgumentKind::pointer) continue;
    std::uint64_t word = argument.bits % frontend::vector_alignment != 0 ? misaligned : 0;
    if (argument.type.kind == ArgumentKind::pointer) {
      if (!Placed) return false;
      words.push(word);
      continue;
    }

    frontend::Reach reach{0, argument.size};
    std::uint64_t buckets = 0;
    if (argument.shape == nullptr) {
      buckets = bucket_of(argument.size);
    } else {
      for (const std::int64_t dimension : std::span(argument.shape, argument.type.rank)) {
        buckets = buckets << 6 | bucket_of(dimension);
      }
      reach = frontend::reach_of(argument);
    }
    word += buckets << 3;
    if (reach.end - reach.begin >= frontend::wide_span) word |= wide;

    const ByteRange range = ByteRange::of(argument, reach);
    std::uint64_t overlaps = 0;
    for (const ByteRange* earlier = ranges; earlier != next_range; ++earlier) {
      if (range.overlaps(*earlier)) [[unlikely]] overlaps |= std::uint64_t{1} << (earlier - ranges);
    }
    *next_range++ = range;
    words.push(overlaps == 0 ? word : word | overlapping);
    if (overlaps != 0) [[unlikely]] words.push(overlaps);
  }
  return true;
}

}  // namespace hone::dispatch
