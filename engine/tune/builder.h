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
  /// Waits for the builds under way, and drops those not begun.
  ~Builder();

  void submit(Point point);
  /// Points submitted and not yet taken.
  std::size_t pending() const { return pending_; }
  /// Waits for a build to end; where builds cannot overlap trials, for all. Throws what a build threw.
  Built take();

 private:
  void work();

  Bench& bench_;
  std::size_t pending_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Point> waiting_;
  std::deque<Built> done_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace hone::tune
