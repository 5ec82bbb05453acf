// Divides jobs among all the threads, processes and hosts that have the same list and share a cache.
//
// There is no scheduler, and no list of what is done. Each member takes every job in turn, under a lease: the
// first does the work, and the others find its result in the cache. So the job of a member that is killed
// goes to whoever comes next, and all end with every result.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cache/lookup/cache.h"

namespace hone::sweep {

/// One member's view of how far the whole crew is.
struct Outlook {
  std::size_t members = 1;
  double seconds_left = 0;
};

class Crew {
 public:
  /// Joins those who have these jobs, whose keys differ.
  Crew(const cache::Cache& cache, std::vector<cache::Digest> jobs);

  /// Calls `take` once with the index of each job, while no other member has that job. It returns whether it
  /// had to work. `on_wait` is called while all that are left are others'.
  void work(const std::function<bool(std::size_t job)>& take,
            const std::function<void(std::size_t left)>& on_wait);

  /// For `take` to call. It expects its own job to take `job_seconds` in all, and has spent `spent` of them.
  Outlook outlook(double job_seconds, double spent) const;

 private:
  /// Null if another member has it.
  std::shared_ptr<void> try_lease(const cache::Digest& key) const;
  cache::Digest seat_key(std::size_t number) const { return cache::key_of(name_, number); }
  std::size_t count_members() const;

  const cache::Cache& cache_;
  const std::vector<cache::Digest> jobs_;
  const cache::Digest name_;
  /// Each member holds the lowest seat that was free, which tells it where to begin.
  std::size_t seat_ = 0;
  std::shared_ptr<void> seat_lease_;

  std::size_t members_ = 1;
  std::size_t worked_ = 0;
  std::size_t found_ = 0;
  /// Without the first job.
  double seconds_worked_ = 0;
};

}  // namespace hone::sweep
