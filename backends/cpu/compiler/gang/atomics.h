// Atomic updates that all the lanes of a gang make to one address. Masks are as in emit.h.
#pragma once

#include "backends/cpu/compiler/gang/lanes.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {

/// Whether it is an atomic update of one address, which a gang makes once for all its lanes.
bool is_common_update(const llvm::Instruction& instruction, const Shapes& shapes);
/// Of one for which that holds. Returns its result, if that is used.
llvm::Value* emit_common_update(llvm::AtomicRMWInst& update, Lanes& lanes, llvm::Value* mask);
/// For such an update of an integer: one operand that has the effect of those of all the lanes, or of two.
llvm::Value* merge_lanes(llvm::AtomicRMWInst& update, Lanes& lanes, llvm::Value* mask);
llvm::Value* merge_operands(const llvm::AtomicRMWInst& update, llvm::Value* first, llvm::Value* second,
                            GangBuilder& builder);

/// Takes the index of a term, in 64 bits.
using TermBody = llvm::function_ref<void(llvm::Value*)>;
/// Adds floats from the array `terms` to what `address` holds, as one update but one at a time: a sum of the
/// terms alone would round as no order of the threads does. Unless it is null, `results` gets what each term
/// was added to.
void add_in_order(const llvm::AtomicRMWInst& update, llvm::Value* address, llvm::Value* terms,
                  llvm::Value* results, llvm::function_ref<void(TermBody)> for_each_term,
                  GangBuilder& builder);

/// Marks the updates whose effect no thread can look for before its gang is done, and gives `machine` the
/// functions that make them.
void put_off_last_updates(llvm::Function& thread, StateMachine& machine);
/// Returns whether `access` is so marked, and has now been noted for later.
bool try_to_put_off(llvm::Instruction& access, Lanes& lanes, llvm::Value* mask);

}  // namespace hone::backend::cpu
