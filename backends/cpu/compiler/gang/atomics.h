// Atomic updates that all the lanes of a gang make to one address. Masks are as in lanes.h.
#pragma once

#include "backends/cpu/compiler/gang/lanes.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {

/// Of one for which `is_common_update` holds. Returns its result, if that is used.
llvm::Value* emit_common_update(llvm::AtomicRMWInst& update, Lanes& lanes, llvm::Value* mask);
/// For such an update of an integer: one operand that has the effect of those of all the lanes, or of two.
llvm::Value* merge_lanes(llvm::AtomicRMWInst& update, Lanes& lanes, llvm::Value* mask);
llvm::Value* merge_operands(const llvm::AtomicRMWInst& update, llvm::Value* first, llvm::Value* second,
                            GangBuilder& builder);
/// Atomically replaces what `address` holds with what `change` makes of it.
void emit_swap_loop(const llvm::AtomicRMWInst& update, llvm::Value* address,
                    llvm::function_ref<llvm::Value*(llvm::Value*)> change, GangBuilder& builder);

/// Marks the updates whose effect no thread can look for before its gang is done, and gives `machine` the
/// functions that make them.
void put_off_last_updates(llvm::Function& thread, StateMachine& machine);
/// Returns whether `access` is so marked, and has now been noted for later.
bool try_to_put_off(llvm::Instruction& access, Lanes& lanes, llvm::Value* mask);

}  // namespace hone::backend::cpu
