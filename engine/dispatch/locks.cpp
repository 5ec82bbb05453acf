#include "engine/dispatch/locks.h"

#include <pthread.h>

#include <condition_variable>
#include <set>

namespace hone::dispatch {
namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable released;
  std::set<cache::Digest> held;
};

/// Never destroyed: other threads may launch while the process exits.
Shared* shared = nullptr;

/// Runs before the application's own initializers, which may launch.
[[gnu::constructor(101)]] void create_shared() {
  shared = new Shared;
  // The threads that held keys or waited for them do not exist in the child, so it starts afresh.
  pthread_atfork([] { shared->mutex.lock(); }, [] { shared->mutex.unlock(); }, [] { new (shared) Shared; });
}

}  // namespace

std::unique_lock<std::mutex> lock_state() { return std::unique_lock(shared->mutex); }

KeyLock::KeyLock(cache::Digest key) : key_(key) {
  auto lock = lock_state();
  shared->released.wait(lock, [&] { return shared->held.insert(key_).second; });
}

KeyLock::~KeyLock() {
  const auto lock = lock_state();
  shared->held.erase(key_);
  shared->released.notify_all();
}

}  // namespace hone::dispatch
