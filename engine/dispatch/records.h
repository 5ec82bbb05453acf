// From a launch to its tuning record: in memory, else on disk, else from the tuner.
#pragma once

#include <memory>

#include "engine/dispatch/site.h"

namespace hone::dispatch {

struct Found {
  /// Null if the default config must serve.
  std::shared_ptr<const stored::Record> record;
  /// False if a later launch should ask again.
  bool is_final = true;
};

/// Throws NotCachedError if there is no record and the mode allows no tuning.
Found find_record(Site& site, const Request& request);

}  // namespace hone::dispatch
