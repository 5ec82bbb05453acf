#include "engine/dispatch/record_slot.h"

#include <pthread.h>

#include <utility>

#include "engine/support/locks.h"

namespace hone::detail {
namespace {

/// Never destroyed: a tuning may end while the process exits.
std::set<RecordSlot*>* reserved = nullptr;

[[gnu::constructor(101)]] void create_reserved() {
  reserved = new std::set<RecordSlot*>;
  pthread_atfork(nullptr, nullptr, [] {
    for (RecordSlot* slot : std::exchange(*reserved, {})) slot->advance_generation();
  });
}

}  // namespace

void RecordSlot::advance_generation() {
  ++generation;
  for (TuningEntry* entry : std::exchange(served, {}))
    entry->configs.store(nullptr, std::memory_order_release);
}

std::shared_ptr<Reservation> Reservation::make(RecordSlot& slot, std::shared_ptr<void> owner) {
  if (const auto lock = lock_state(); !reserved->insert(&slot).second) return nullptr;
  return std::make_shared<Reservation>(slot, std::move(owner));
}

Reservation::~Reservation() {
  const auto lock = lock_state();
  reserved->erase(&slot_);
  // Launches that found it taken were served the default for the time being.
  slot_.advance_generation();
}

}  // namespace hone::detail
