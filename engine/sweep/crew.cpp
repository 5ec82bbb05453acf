#include "engine/sweep/crew.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

namespace hone::sweep {
namespace {

using Clock = std::chrono::steady_clock;

/// The locks of a cache tell only processes apart.
class ThreadLease {
 public:
  explicit ThreadLease(const cache::Digest& key) : key_(key) {
    const std::lock_guard lock(mutex);
    is_held_ = held.insert(key).second;
  }
  ThreadLease(const ThreadLease&) = delete;
  ThreadLease& operator=(const ThreadLease&) = delete;
  ~ThreadLease() {
    claim.reset();
    const std::lock_guard lock(mutex);
    if (is_held_) held.erase(key_);
  }

  bool is_held() const { return is_held_; }

  std::shared_ptr<cache::Claim> claim;

 private:
  static inline std::mutex mutex;
  static inline std::set<cache::Digest> held;

  cache::Digest key_;
  bool is_held_ = false;
};

/// 0, 1/2, 1/4, 3/4, 1/8 and so on: far apart however many there come to be. Neighbouring jobs often need the
/// same compiles, for which their members would wait on each other.
double start_of(std::size_t seat) {
  double fraction = 0;
  for (double step = 0.5; seat != 0; seat /= 2, step /= 2) fraction += seat % 2 != 0 ? step : 0;
  return fraction;
}

}  // namespace

Crew::Crew(const cache::Cache& cache, std::vector<cache::Digest> jobs)
    : cache_(cache), jobs_(std::move(jobs)), name_(cache::key_of("crew", jobs_)) {
  while (!(seat_lease_ = try_lease(seat_key(seat_)))) ++seat_;
  members_ = count_members();
}

std::shared_ptr<void> Crew::try_lease(const cache::Digest& key) const {
  auto lease = std::make_shared<ThreadLease>(key);
  if (lease->is_held()) lease->claim = cache_.try_claim(key);
  return lease->claim ? lease : nullptr;
}

std::size_t Crew::count_members() const {
  // Members that have gone leave gaps.
  constexpr std::size_t widest_gap = 4;
  std::size_t members = 1;
  for (std::size_t number = 0, last = seat_; number <= last + widest_gap; ++number) {
    if (number == seat_ || try_lease(seat_key(number))) continue;
    ++members;
    last = std::max(last, number);
  }
  return members;
}

void Crew::work(const std::function<bool(std::size_t)>& take,
                const std::function<void(std::size_t)>& on_wait) {
  const auto start = static_cast<std::size_t>(start_of(seat_) * static_cast<double>(jobs_.size()));
  std::deque<std::size_t> left;
  for (std::size_t i = 0; i < jobs_.size(); ++i) left.push_back((start + i) % jobs_.size());
  std::size_t refused = 0;
  while (!left.empty()) {
    const std::size_t job = left.front();
    left.pop_front();
    const std::shared_ptr<void> lease = try_lease(cache::key_of("job", jobs_[job]));
    if (!lease) {
      left.push_back(job);
      if (++refused < left.size()) continue;
      on_wait(left.size());
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    } else if (const Clock::time_point begin = Clock::now(); take(job)) {
      if (++worked_ > 1) seconds_worked_ += std::chrono::duration<double>(Clock::now() - begin).count();
      members_ = count_members();
    } else {
      ++found_;
    }
    refused = 0;
  }
}

Outlook Crew::outlook(double job_seconds, double spent) const {
  const auto real = [](std::size_t count) { return static_cast<double>(count); };
  // The first job has compiles that the later ones are spared, so it counts only while it is alone.
  const double mean = (seconds_worked_ + job_seconds) / real(std::max<std::size_t>(worked_, 1));
  // The others have done or begun about as many as this member, which has yet to come by some of those.
  const double unseen = std::max(real(members_ - 1) * real(worked_ + 1) - real(found_), 0.0);
  const double unbegun = std::max(real(jobs_.size() - worked_ - found_ - 1) - unseen, 0.0);
  return {members_, std::max(job_seconds - spent, 0.0) + mean * unbegun / real(members_)};
}

}  // namespace hone::sweep
