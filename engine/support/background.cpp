#include "engine/support/background.h"

#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <thread>
#include <utility>

#include "cache/io/heartbeat.h"
#include "engine/support/locks.h"

namespace hone::detail {
namespace {

constexpr std::size_t max_jobs = 16;

}  // namespace

struct Background::State {
  void work() {
    // The application's signals are for its own threads.
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    std::unique_lock lock(mutex);
    while (!jobs.empty()) {
      // Its place in the queue is kept until it has ended and let go of what it holds.
      Job job = std::exchange(jobs.front(), nullptr);
      lock.unlock();
      if (!stop.stop_requested()) job(stop.get_token());
      job = nullptr;
      lock.lock();
      jobs.pop_front();
    }
    drained.notify_all();
  }

  bool is_own_thread() const { return thread.get_id() == std::this_thread::get_id(); }

  const pid_t owner = getpid();
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable drained;
  /// The thread runs as long as there are any.
  std::deque<Job> jobs;
  std::thread thread;
  /// A state that a fork may have caught in any condition, and that so can never be destroyed.
  std::shared_ptr<State> self;
};

std::shared_ptr<Background::State> Background::state() {
  const auto lock = lock_state();
  if (state_ && state_->owner != getpid()) state_->self = state_;
  if (!state_ || state_->self) state_ = std::make_shared<State>();
  return state_;
}

void Background::close() {
  const std::shared_ptr<State> own = state();
  own->stop.request_stop();
  if (!own->thread.joinable()) return;
  // A callback of the application's may have been the engine's last owner.
  if (own->is_own_thread()) {
    own->thread.detach();
  } else {
    own->thread.join();
  }
}

bool Background::has_room() {
  const std::shared_ptr<State> own = state();
  const std::lock_guard lock(own->mutex);
  return own->jobs.size() < max_jobs;
}

void Background::submit(Job job) {
  const std::shared_ptr<State> own = state();
  const std::lock_guard lock(own->mutex);
  if (own->jobs.empty()) {
    if (own->thread.joinable()) own->thread.join();
    own->thread = std::thread([own] { own->work(); });
  }
  own->jobs.push_back(std::move(job));
}

void Background::wait() {
  const std::shared_ptr<State> own = state();
  std::unique_lock lock(own->mutex);
  if (!own->is_own_thread()) cache::Heartbeat::wait(own->drained, lock, [&] { return own->jobs.empty(); });
}

}  // namespace hone::detail
