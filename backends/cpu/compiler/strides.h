// How the threads in a loop step through memory. These only judge what is faster.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

namespace hone::backend::cpu {

/// As in `i += gridDim.x * blockDim.x`.
bool strides_over_grid(const llvm::Loop& loop);
/// As in `i += blockDim.x`, or `y[first + k * BLOCK]`.
bool strides_over_block(const llvm::Loop& loop, llvm::ScalarEvolution& evolution);
/// As in `for (int i = n / 4 * 4 + t; i < n; i += all)`, which takes what another loop has left over.
bool is_tail(const llvm::Loop& loop);
/// As in `y[t * ITEMS + k]`, where the loop has that many `trips`.
bool takes_adjacent_items(llvm::Instruction& access, const llvm::Loop& loop, unsigned trips,
                          llvm::ScalarEvolution& evolution);

}  // namespace hone::backend::cpu
