#pragma once

#include <cstddef>

#include "engine/trial/runner.h"
#include "engine/trial/snapshot.h"

namespace hone::trial {

/// The last step of Runner::inspect. `written` holds the written regions as a call left them. That
/// call changed no other region, so those are shown from the snapshot.
Outcome ask(const Judge& judge, const Snapshot& snapshot, const std::byte* written);

}  // namespace hone::trial
