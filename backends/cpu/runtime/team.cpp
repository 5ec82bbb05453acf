// The threads are oneTBB's, so that hone shares cores with the application's other uses of it. But a
// task takes microseconds to start and to join, as long as a whole launch on data in cache. So a task
// takes a seat and stays for a while, and launches hand their work straight to the seats.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>
#include <utility>

#include "backends/cores.h"
#include "backends/cpu/runtime/runtime.h"

namespace hone::backend::cpu {
namespace {

using namespace std::chrono_literals;

/// How long a helper waits for another launch: several times what it costs to wake one.
constexpr auto linger = 100us;

struct Job {
  void (*work)(void*, unsigned);
  void* context;
  /// Lanes but the first that no helper has finished.
  std::atomic<unsigned> pending = 0;
};

struct alignas(64) Seat {
  /// Null, a job on offer, or `&accepted`.
  std::atomic<Job*> offer = nullptr;
  /// Whether a helper is here or on its way.
  std::atomic<bool> is_taken = false;
};

constinit Job accepted{};
constinit std::array<Seat, max_lanes> seats;
constinit std::atomic<bool> is_exiting = false;

/// oneTBB takes the main thread's cores for the process's. Where OpenMP has bound that thread, it must be
/// told to start more threads, and those must be moved.
struct Unbound {
  explicit Unbound(const CoreSet& all)
      : cores(all),
        limit(tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(all.count())),
        arena(all.count()) {}

  CoreSet cores;
  tbb::global_control limit;
  tbb::task_arena arena;
};
/// Null in most processes. Never destroyed, since helpers may be on their way at the exit.
constinit Unbound* unbound = nullptr;

/// Destroyed before oneTBB is, and so before any static object older than this plug-in can launch.
const struct ExitWatch {
  ~ExitWatch() { is_exiting = true; }
} exit_watch;

/// Spins until `is_done()`, or gives up after `patience`. It soon starts to yield, since the thread that
/// it waits for may need this core.
template <class Condition>
bool spin_until(const Condition& is_done, std::chrono::microseconds patience) {
  using Clock = std::chrono::steady_clock;
  for (Clock::time_point start;;) {
    for (int i = 0; i < 64; ++i) {
      if (is_done()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    const Clock::time_point now = Clock::now();
    if (start == Clock::time_point()) start = now;
    if (now - start > patience) return false;
    if (now - start > 10us) std::this_thread::yield();
  }
}

void help(unsigned lane) {
  Seat& seat = seats[lane];
  do {
    Job* job = nullptr;
    while (spin_until([&] { return (job = seat.offer.load()) != nullptr; }, linger)) {
      if (!seat.offer.compare_exchange_strong(job, &accepted)) continue;
      job->work(job->context, lane);
      seat.offer.store(nullptr, std::memory_order_release);
      job->pending.fetch_sub(1, std::memory_order_release);
    }
    seat.is_taken = false;
    // A launch that has just seen the seat taken has called nobody else.
  } while (seat.offer != nullptr && !seat.is_taken.exchange(true));
}

void call_helper(unsigned lane) {
  if (unbound == nullptr) return tbb::task_arena(tbb::task_arena::attach()).enqueue([lane] { help(lane); });
  unbound->arena.enqueue([lane] {
    thread_local bool has_moved = false;
    if (!std::exchange(has_moved, true)) unbound->cores.apply();
    help(lane);
  });
}

/// Fails if another launch has the seat.
bool offer(Job& job, unsigned lane) {
  Seat& seat = seats[lane];
  Job* none = nullptr;
  if (!seat.offer.compare_exchange_strong(none, &job)) return false;
  if (seat.is_taken || seat.is_taken.exchange(true)) return true;
  try {
    call_helper(lane);
  } catch (const std::exception&) {
    // The launch goes ahead without this helper.
    seat.is_taken = false;
  }
  return true;
}

}  // namespace

OrcRuntime::OrcRuntime() {
  if (const CoreSet cores = CoreSet::of_process(); cores != CoreSet::of_thread(getpid()))
    unbound = new Unbound(cores);
}

void OrcRuntime::spread(unsigned lanes, void (*work)(void*, unsigned), void* context) const {
  if (is_exiting.load(std::memory_order_relaxed)) return work(context, 0);
  Job job{work, context, lanes - 1};
  unsigned unused = 0;
  for (unsigned lane = 1; lane < lanes; ++lane) unused += offer(job, lane) ? 0 : 1;
  work(context, 0);
  for (unsigned lane = 1; lane < lanes; ++lane) {
    std::atomic<Job*>& offered = seats[lane].offer;
    Job* own = &job;
    if (offered.load(std::memory_order_relaxed) == own && offered.compare_exchange_strong(own, nullptr))
      ++unused;
  }
  const auto is_done = [&] { return job.pending.load(std::memory_order_acquire) == unused; };
  if (spin_until(is_done, 1ms)) return;
  while (!is_done()) std::this_thread::sleep_for(50us);
}

}  // namespace hone::backend::cpu
