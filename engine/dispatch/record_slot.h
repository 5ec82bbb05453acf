// What a process knows of one tuning record. All of it is guarded by lock_state().
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "cache/format/manifest.h"
#include "engine/stored/stored.h"

namespace hone::detail {

class RankedConfigs;

/// The launches of an overload that share a tuning record.
struct TuningEntry {
  /// Null while each launch must ask what serves.
  std::atomic<RankedConfigs*> configs = nullptr;
  /// All that have served, by their records: a launch may still be reading any. Guarded by lock_state().
  std::map<const stored::Record*, std::shared_ptr<RankedConfigs>> by_record;
};

struct RecordState {
  std::shared_ptr<const stored::Record> record;
  /// Of one that was read from the cache.
  cache::Manifest manifest;
  /// Set until the winner of `record` has passed a check, and serves meanwhile.
  std::shared_ptr<const stored::Record> interim;
  /// The nearest, where trials cannot run.
  std::shared_ptr<const stored::Record> borrowed;
  /// This process has tuned it, or given that up.
  bool is_settled = false;
  /// Why the caller's check rejected the default config, if it did. A tuning may end with no more known.
  std::string default_fault;
  /// Counts changes to what serves.
  std::uint64_t generation = 0;
};

struct RecordSlot : RecordState {
  cache::Digest family;
  stored::RecordTraits traits;
  /// Empty unless a trial has seen the default write outside its tensors. Then, by the digest of the
  /// arguments that it has been tried on, the error; or nothing if it stayed within them.
  std::map<cache::Digest, std::string> overruns;
  /// Those whose configs came from the present generation.
  std::set<TuningEntry*> served;

  /// Makes the next launch of each ask again what serves.
  void advance_generation();
};

/// The right to tune a slot in the background. The child of a fork has none of its parent's.
class Reservation {
 public:
  /// Null if the slot is taken. `owner` keeps it alive.
  static std::shared_ptr<Reservation> make(RecordSlot& slot, std::shared_ptr<void> owner);

  Reservation(RecordSlot& slot, std::shared_ptr<void> owner) : slot_(slot), owner_(std::move(owner)) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

 private:
  RecordSlot& slot_;
  std::shared_ptr<void> owner_;
};

}  // namespace hone::detail
