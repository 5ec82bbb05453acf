// The last few counts that the driver gave for a kernel's blocks, so that a warm launch need not ask again.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "backends/device.h"

namespace hone::backend::cuda {

/// A question and its answer share one word, so there is no lock; and the room is fixed, since the bytes of
/// shared memory may differ at every launch.
class Memo {
 public:
  /// What `ask` gives, which may depend on the number of threads, the shared memory and the cluster.
  std::uint32_t get(const Geometry& geometry, const auto& ask) {
    // At most 2^10 threads, 2^19 bytes and 2^4 blocks along each axis. Never 0, as an unused word is.
    std::uint64_t question = std::uint64_t{geometry.threads()} << 20 | geometry.shared;
    for (const std::uint32_t extent : geometry.cluster) question = question << 5 | extent;
    for (const auto& word : words_) {
      const std::uint64_t known = word.load(std::memory_order_relaxed);
      if (known >> answer_bits == question) return known & max_answer;
    }
    const std::uint32_t answer = std::min(static_cast<std::uint32_t>(ask()), max_answer);
    words_[oldest_++ % words_.size()].store(question << answer_bits | answer, std::memory_order_relaxed);
    return answer;
  }

 private:
  static constexpr int answer_bits = 18;
  static constexpr std::uint32_t max_answer = (1U << answer_bits) - 1;

  std::array<std::atomic<std::uint64_t>, 8> words_{};
  std::atomic<unsigned> oldest_ = 0;
};

}  // namespace hone::backend::cuda
