// The outcome of one compile, good or bad.
#pragma once

#include <atomic>

#include "cache/lookup/cache.h"
#include "engine/stored/stored.h"
#include "engine/worker/compiled.h"

namespace hone::detail {

struct Binary {
  stored::Binary content;
  worker::Compiled::Failure failure = worker::Compiled::Failure::none;
  cache::Query query;
  cache::Manifest manifest;
  /// Fit for the cache, and not yet in it.
  std::atomic<bool> unsaved = false;

  bool compiled() const { return content.artifact.has_value(); }
  void save(const cache::Cache& cache) {
    if (unsaved.exchange(false)) cache.put(query, manifest, cache::encode(content));
  }
};

}  // namespace hone::detail
