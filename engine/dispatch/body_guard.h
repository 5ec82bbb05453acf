// The body of an op may only describe launches. This notices one that calls a kernel itself.
#pragma once

#include <atomic>

#include "engine/code/program.h"

namespace hone::detail {

/// While one lives, its thread is listing what the body of `op` describes.
class BodyGuard {
 public:
  explicit BodyGuard(const Program& op) {
    refuse_call(op);
    listed_ = &op;
    ++count_;
  }
  BodyGuard(const BodyGuard&) = delete;
  BodyGuard& operator=(const BodyGuard&) = delete;
  ~BodyGuard() {
    listed_ = nullptr;
    --count_;
  }

  /// In any thread. It spares a warm launch the call that it takes to reach a thread's own variable.
  static bool is_any_alive() { return count_.load(std::memory_order_relaxed) != 0; }

  /// Throws ConfigError if this thread has one.
  static void refuse_call(const Program& called) {
    if (listed_ == nullptr) return;
    throw ConfigError(
        fmt::format("{0}: its body calls {1} directly, but may only describe; write run.launch({1}, ...)",
                    listed_->name(), called.name()));
  }

 private:
  static inline constinit std::atomic<unsigned> count_ = 0;
  static inline constinit thread_local const Program* listed_ = nullptr;
};

}  // namespace hone::detail
