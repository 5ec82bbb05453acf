#pragma once

#include <vector>

#include "engine/tune/ranking.h"

namespace hone::tune {

/// Builds, checks and times every allowed point. Returns the fastest first and failures last.
std::vector<Trial> tune(const Space& space, Bench& bench);

}  // namespace hone::tune
