// What a thread's accesses reach, and where its local variables lie.
#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>

namespace hone::backend::cpu {

/// Marks what reaches only the block's own memory, or the launch's arguments.
void mark_accesses(llvm::Function& thread);
/// Whether it is an access to the block's own memory, or widens an index that serves only for that.
bool is_private(const llvm::Instruction& instruction);
/// No other core touches a block's own memory, so its atomics need no lock. Elsewhere, a minimum or a maximum
/// takes one only if it changes the value.
void cheapen_atomics(llvm::Function& function);

/// Moves local variables that are still in memory to `local_memory`, and returns their size.
std::uint32_t move_locals(llvm::Function& thread);

}  // namespace hone::backend::cpu
