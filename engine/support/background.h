// Runs tunings one after another on a thread of its own, so that none disturbs another's times.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>

namespace hone::detail {

/// The child of a fork inherits none of the jobs.
class Background {
 public:
  /// Must not throw, and should end soon once a stop is requested.
  using Job = std::function<void(const std::stop_token&)>;

  Background() = default;
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background() { close(); }

  /// Stops the job under way and drops the others. It waits for that, unless it is called from the job.
  void close();

  /// Each job holds copies of its tensors, so only a few may wait.
  bool has_room();
  void submit(Job job);
  /// Until there are no jobs. From within a job it returns at once.
  void wait();

 private:
  struct State;
  std::shared_ptr<State> state();

  /// Guarded by lock_state().
  std::shared_ptr<State> state_;
};

}  // namespace hone::detail
