#include "engine/tune/builder.h"

namespace hone::tune {

Builder::~Builder() {
  const std::lock_guard lock(mutex_);
  closing_ = true;
  changed_.notify_all();
}

void Builder::submit(Point point) {
  ++pending_;
  if (std::ssize(threads_) < bench_.builders() && threads_.size() < pending_)
    threads_.emplace_back([this] { work(); });
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(point));
  changed_.notify_all();
}

Builder::Built Builder::take() {
  const std::size_t needed = bench_.overlaps() ? 1 : pending_;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || done_.size() >= needed; });
  if (failure_) std::rethrow_exception(failure_);
  Built built = std::move(done_.front());
  done_.pop_front();
  --pending_;
  return built;
}

void Builder::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (closing_) return;
    Built built{std::move(waiting_.front())};
    waiting_.pop_front();
    lock.unlock();
    std::exception_ptr failure;
    try {
      built.result = bench_.build(built.point);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = failure;
    done_.push_back(std::move(built));
    changed_.notify_all();
  }
}

}  // namespace hone::tune
