// A record's relatives: those of the same kernel, types and options, for other sizes or devices.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/dispatch/record_key.h"

namespace hone::dispatch {

using RecordPointer = std::shared_ptr<const stored::Record>;

class RelatedRecords {
 public:
  /// Gathers the places that this process and the cache know of.
  RelatedRecords(const Overload& overload, const Request& request, const RecordKey& key);

  /// To start a search from, the nearest first.
  std::vector<RecordPointer> nearest(std::size_t most) const;
  /// The nearest record that can serve untried: its configs were checked on this model of device,
  /// with the same tensors overlapping. Null if there is none.
  RecordPointer borrow() const;
  /// How the key differs from its nearest relative; empty if it has none.
  std::string difference() const;

  /// Lists the key's place in the cache. Of two processes at once, one may drop the other's.
  static void join(const Overload& overload, const RecordKey& key);

 private:
  RecordPointer read(const stored::RecordTraits& traits) const;

  const Overload& overload_;
  const Request& request_;
  const RecordKey& key_;
  /// The nearest first.
  std::vector<stored::RecordTraits> relatives_;
};

}  // namespace hone::dispatch
