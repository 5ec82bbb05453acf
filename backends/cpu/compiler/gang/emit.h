// The gang's counterpart of each instruction of a thread.
#pragma once

#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {

// In these, `mask` has the lanes that run, at least one; null stands for all.

/// Any instruction but a phi, a terminator or a wait.
void emit(llvm::Instruction& instruction, Lanes& lanes, llvm::Value* mask);
/// A load, a store, an atomic update, or a copy or fill. Returns its result, if that is used.
llvm::Value* emit_access(llvm::Instruction& access, Lanes& lanes, llvm::Value* mask);
/// A shuffle, a ballot or the like, in a gang that is a whole warp.
void emit_warp_operation(llvm::CallInst& call, Lanes& lanes);

/// Whether it takes as long as in that many threads, or longer.
bool is_lanewise(llvm::Instruction& instruction, const Shapes& shapes);
/// The same for a load or a store.
bool is_scattered(llvm::Instruction& access, const Shapes& shapes);
/// Whether it copies a struct for each lane, from one array of them to another.
bool is_adjacent_copy(const llvm::Instruction& instruction, const Shapes& shapes);

}  // namespace hone::backend::cpu
