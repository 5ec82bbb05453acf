// Lets an application have a say during long waits, such as to notice that its user has pressed Ctrl-C.
#pragma once

#include <chrono>
#include <functional>

namespace hone::cache {

/// While it lives, `beat()` on this thread calls `on_wait`, if there is one.
class Heartbeat {
 public:
  /// No long wait goes longer without a beat.
  static constexpr std::chrono::milliseconds interval{50};

  explicit Heartbeat(std::function<void()> on_wait);
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  ~Heartbeat();

  /// Throws what `on_wait` does. Call it with no lock held.
  static void beat();

  /// `condition.wait(lock, is_over)`, with beats.
  static void wait(auto& condition, auto& lock, const auto& is_over) {
    while (!condition.wait_for(lock, interval, is_over)) {
      lock.unlock();
      beat();
      lock.lock();
    }
  }

 private:
  std::function<void()> on_wait_;
  const Heartbeat* outer_;
};

}  // namespace hone::cache
