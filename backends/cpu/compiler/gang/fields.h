// Most kernels do the same to each field of a record. A gang then does it once, to the records as they lie in
// memory, and need neither take them apart nor put them together.
#pragma once

#include "backends/cpu/compiler/gang/plan.h"

namespace hone::backend::cpu {

/// The records of all the lanes as one vector, given the stores of their fields; or of one word, into which
/// fields may be packed. Returns null if it is as quick to compute each field apart.
llvm::Value* emit_fields_together(llvm::ArrayRef<llvm::Instruction*> stores, const Plan& plan, Lanes& lanes);

}  // namespace hone::backend::cpu
