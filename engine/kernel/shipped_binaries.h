// Finds a binary for a launch that cannot compile, among those that `hone build` has shipped.
#pragma once

#include <hone/error.h>

#include <functional>

#include "engine/dispatch/candidate.h"

namespace hone::detail {

/// The kernel has a shipment, which lacks a binary for this config and these arguments.
struct NotShipped : NotCachedError {
  using NotCachedError::NotCachedError;
};

/// Returns `obtain(assumed)`. If that is not cached and cannot be compiled, a shipped kernel takes a binary
/// that assumes less, or throws NotShipped.
Compilation obtain_or_fall_back(const Candidate& candidate, const Request& request, Assumed assumed,
                                const std::function<Compilation(Assumed)>& obtain);

}  // namespace hone::detail
