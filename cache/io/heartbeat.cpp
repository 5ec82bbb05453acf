#include "cache/io/heartbeat.h"

#include <utility>

namespace hone::cache {
namespace {

thread_local const Heartbeat* current = nullptr;

}  // namespace

Heartbeat::Heartbeat(std::function<void()> on_wait)
    : on_wait_(std::move(on_wait)), outer_(std::exchange(current, this)) {}

Heartbeat::~Heartbeat() { current = outer_; }

void Heartbeat::beat() {
  if (current != nullptr && current->on_wait_) current->on_wait_();
}

}  // namespace hone::cache
