#include "engine/tune/builder.h"

#include <algorithm>

namespace hone::tune {

void Builder::cancel() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  threads_.clear();
}

void Builder::submit(Point point) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back({{std::move(point)}});
  if (bench_.overlaps()) admitted_ = tasks_.size();
  if (std::ssize(threads_) < bench_.builders() && threads_.size() < tasks_.size())
    threads_.emplace_back([this] { work(); });
  changed_.notify_all();
}

Builder::Built Builder::take() {
  std::unique_lock lock(mutex_);
  if (admitted_ == 0) {
    // Enough to keep every builder busy, and few enough that the tuner soon looks at its budget again.
    admitted_ = std::min(tasks_.size(), 4 * threads_.size());
    changed_.notify_all();
  }
  const auto needed = static_cast<std::ptrdiff_t>(bench_.overlaps() ? 1 : admitted_);
  const auto is_ready = [&] {
    return failure_ || std::ranges::all_of(tasks_.begin(), tasks_.begin() + needed, &Task::is_done);
  };
  while (!changed_.wait_for(lock, std::chrono::milliseconds(50), is_ready)) {
    lock.unlock();
    bench_.idle();
    lock.lock();
  }
  if (failure_) std::rethrow_exception(failure_);
  Built built = std::move(tasks_.front().built);
  tasks_.pop_front();
  --begun_;
  --admitted_;
  return built;
}

void Builder::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || begun_ < admitted_; });
    if (closing_) return;
    // A deque keeps its elements in place while others come and go at its ends.
    Task& task = tasks_[begun_++];
    lock.unlock();
    std::exception_ptr failure;
    try {
      task.built.result = bench_.build(task.built.point);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = failure;
    task.is_done = true;
    changed_.notify_all();
  }
}

}  // namespace hone::tune
