// A gang's function has the thread's own control flow, and no masks, for as long as its lanes agree.
#pragma once

#include "backends/cpu/compiler/gang/plan.h"

namespace hone::backend::cpu {

struct Gang {
  llvm::Function* function;
  /// Where threads go on after a breakup, in the thread's function.
  std::vector<Resumption> breakups;
  /// The gang's own waits.
  std::vector<Resumption> stops;
};

/// Splits the thread's blocks at the breakups, and gives what those hand over its room in `thread_frame`.
Gang emit_gang(llvm::Function& thread, const Plan& plan, Places& places, Frame& thread_frame);

}  // namespace hone::backend::cpu
