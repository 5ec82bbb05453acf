// A record's relatives: those of the same kernel, types and options, for other sizes or devices.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/records/record_store.h"

namespace hone::detail {

class RelatedRecords {
 public:
  struct Relative {
    stored::RecordTraits traits;
    /// Null if it is only in the cache.
    RecordPointer record;
  };

  /// Adds what the cache lists to those that the process has `in_memory`.
  RelatedRecords(const RecordStore& store, const RecordKey& key, std::vector<Relative> in_memory);

  /// To start a search from, the nearest first.
  std::vector<RecordPointer> nearest(std::size_t most) const;
  /// The nearest record that `is_current` and can serve untried: its configs were checked on this model of
  /// device, with the same tensors overlapping. Null if there is none.
  RecordPointer borrow(const std::function<bool(const stored::Record&)>& is_current) const;
  /// How the key differs from its nearest relative's.
  std::string difference(const frontend::Definition& definition) const;

 private:
  RecordPointer read(const Relative& relative) const {
    return relative.record ? relative.record : store_.find(relative.traits.key).record;
  }

  const RecordStore& store_;
  const stored::RecordTraits& own_;
  /// The nearest first.
  std::vector<Relative> relatives_;
};

}  // namespace hone::detail
