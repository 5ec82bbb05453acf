#include "state.h"

#include <pthread.h>

namespace hone::stand_in {
namespace {

__attribute__((constructor)) void watch_forks() {
  state();
  pthread_atfork([] { state().mutex.lock(); }, [] { state().mutex.unlock(); },
                 [] {
                   if (state().is_initialized) state().dead = CUDA_ERROR_NOT_INITIALIZED;
                   state().mutex.unlock();
                 });
}

}  // namespace

State& state() {
  // Never destroyed: the destructors of a program's statics still call the driver.
  static auto* const instance = new State;
  return *instance;
}

CUresult enter(const char* name, bool needs_initialization) {
  State& all = state();
  if (all.is_recording) all.calls.emplace_back(name);
  if (const auto failure = all.failures.find(name); failure != all.failures.end()) {
    return all.failures.extract(failure).mapped();
  }
  if (!needs_initialization) return CUDA_SUCCESS;
  return all.is_initialized ? all.dead : CUDA_ERROR_NOT_INITIALIZED;
}

std::vector<std::string> calls() {
  const std::lock_guard lock(state().mutex);
  return state().calls;
}

std::vector<Launch> launches() {
  const std::lock_guard lock(state().mutex);
  return state().launches;
}

void clear() {
  const std::lock_guard lock(state().mutex);
  state().calls.clear();
  state().launches.clear();
}

void set_recording(bool on) {
  const std::lock_guard lock(state().mutex);
  state().is_recording = on;
}

Live live() {
  State& all = state();
  const std::lock_guard lock(all.mutex);
  Live counts{0, all.libraries.size(), all.streams.size(), all.events.size()};
  for (const auto& [address, allocation] : all.allocations)
    counts.allocations += allocation.is_variable ? 0 : 1;
  return counts;
}

void fail_next(const std::string& call, CUresult result) {
  const std::lock_guard lock(state().mutex);
  state().failures[call] = result;
}

void shut_down() {
  const std::lock_guard lock(state().mutex);
  state().dead = CUDA_ERROR_DEINITIALIZED;
}

}  // namespace hone::stand_in
