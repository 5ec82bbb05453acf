// A lock that a launch may hold for as long as it runs.
#pragma once

#include <unistd.h>

#include <atomic>

namespace hone::backend::cpu {

/// It names the process that holds it, so the child of a fork, where the holding thread is gone, takes it
/// over.
class Turn {
 public:
  void lock() {
    const pid_t self = getpid();
    while (holder_.exchange(self, std::memory_order_acquire) == self) holder_.wait(self);
  }
  void unlock() {
    holder_.store(0, std::memory_order_release);
    holder_.notify_one();
  }

 private:
  std::atomic<pid_t> holder_ = 0;
};

}  // namespace hone::backend::cpu
