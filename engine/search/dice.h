// Random numbers that are the same for a seed with every compiler and standard library.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace hone::search {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(scramble(seed)) {}

  /// From 0 to `count - 1`. The bias is below `count` in 2^64.
  std::uint32_t below(std::size_t count) {
    state_ += 0x9e3779b97f4a7c15;
    return static_cast<std::uint32_t>(scramble(state_) % count);
  }

  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  /// SplitMix64's finalizer.
  static std::uint64_t scramble(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace hone::search
