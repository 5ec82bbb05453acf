// Decides all that a bundle needs for some launches, and has it built.
#pragma once

#include <deque>

#include "engine/shipping/contents.h"
#include "engine/shipping/targets.h"

namespace hone::detail {

/// Throws the error of a launch that no architecture can run, or that fails to compile for one.
Bundle build_bundle(TargetRuntime& runtime, const std::deque<WantedLaunch>& launches,
                    const std::vector<int>& capabilities, const BuildOptions& options);

}  // namespace hone::detail
