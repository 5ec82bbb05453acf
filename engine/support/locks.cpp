#include "engine/support/locks.h"

#include <hone/error.h>
#include <pthread.h>

#include <condition_variable>
#include <map>
#include <thread>

#include "cache/io/heartbeat.h"

namespace hone::detail {
namespace {

struct Shared {
  std::mutex mutex;
  std::condition_variable released;
  std::map<cache::Digest, std::thread::id> held;
};

/// Never destroyed: other threads may launch while the process exits.
Shared* shared = nullptr;

/// Runs before the application's own initializers, which may launch.
[[gnu::constructor(101)]] void create_shared() {
  shared = new Shared;
  // The threads that held keys or waited for them do not exist in the child, so it starts afresh.
  pthread_atfork([] { shared->mutex.lock(); }, [] { shared->mutex.unlock(); },
                 [] {
                   shared->mutex.unlock();
                   new (shared) Shared;
                 });
}

}  // namespace

std::unique_lock<std::mutex> lock_state() { return std::unique_lock(shared->mutex); }

KeyLock::KeyLock(cache::Digest key) : key_(key) {
  auto lock = lock_state();
  const std::thread::id self = std::this_thread::get_id();
  if (const auto holder = shared->held.find(key_); holder != shared->held.end() && holder->second == self) {
    throw Error(
        "a callback launched the very specialization that is being compiled or tuned; launch it with "
        "TuneMode::off, or outside the callback");
  }
  cache::Heartbeat::wait(shared->released, lock, [&] { return shared->held.emplace(key_, self).second; });
}

KeyLock::~KeyLock() {
  const auto lock = lock_state();
  shared->held.erase(key_);
  shared->released.notify_all();
}

}  // namespace hone::detail
