// Once a trial has seen the default write outside its tensors, no launch that shares its record is warm. Each
// is tried on copies first, unless one with the same sizes and numbers has passed.
#pragma once

#include <string>

#include "engine/launch_tuning/launch_bench.h"

namespace hone::detail {

/// Notes the error of a launch with these arguments.
void note_overrun(RecordSlot& slot, const Request& request, const std::string& error);

/// Notes an overrun on values that are no launch's own.
void suspect_overrun(RecordSlot& slot);

/// Throws Overrun.
void refuse_overrun(RecordSlot& slot, const TrialContext& context);

}  // namespace hone::detail
