// What a tuning depends on. None of it is generated source, so that records outlast upgrades of hone;
// and a change to its encoding would orphan every stored record.
#pragma once

#include "engine/dispatch/overload.h"

namespace hone::dispatch {

struct RecordKey {
  /// Of all records that differ only in their places.
  cache::Digest family;
  stored::RecordTraits traits;
};

RecordKey record_key(const Overload& overload, const Request& request);

/// Writes all that the user gave of a kernel.
void write_source(cache::Writer& key, const Program& program, const frontend::Values& options);

cache::Query query_for(const Overload& overload, cache::Kind kind, const cache::Digest& key);

}  // namespace hone::dispatch
