// Builds points on threads of its own, while the tuner times those that are ready.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "engine/tune/bench.h"

namespace hone::tune {

class Builder {
 public:
  struct Built {
    Point point;
    Result result;
  };

  explicit Builder(Bench& bench) : bench_(bench) {}
  ~Builder() { cancel(); }

  /// Waits for the builds under way, and drops those not begun. Nothing can be submitted after.
  void cancel();
  void submit(Point point);
  /// Points submitted and not yet taken.
  std::size_t pending() const { return tasks_.size(); }
  /// The earliest point submitted, once it is built; where builds cannot overlap trials, once none is
  /// under way. Throws what a build threw.
  Built take();

 private:
  void work();

  Bench& bench_;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// Submitted and not yet taken, in order. The first `begun_` are built or being built.
  struct Task {
    Built built;
    bool is_done = false;
  };
  std::deque<Task> tasks_;
  std::size_t begun_ = 0;
  /// Where builds cannot overlap trials, they begin only while `take` waits, and only this many.
  std::size_t admitted_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace hone::tune
