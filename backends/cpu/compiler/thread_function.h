// The function that runs one thread, and the state machine that it becomes.
#pragma once

#include <llvm/IR/Function.h>

#include <cstdint>

namespace hone::backend::cpu {

/// The parameters of a thread function, which returns the place where it stops. A gang's function has the
/// same, with the values of its first thread. Each of the four built-in variables takes three: x, y, z.
enum ThreadParameter : std::uint8_t {
  thread_index = 0,
  block_index = 3,
  grid_extent = 6,
  block_extent = 9,
  thread_rank = 12,
  start_place,
  /// Which of the threads that share `own_frame` this is.
  frame_column,
  /// `Block::round`, in 64 bits.
  current_round,
  // The rest are pointers.
  launch_arguments,
  shared_memory,
  block_state,
  local_memory,
  own_frame,
  /// Where a gang that breaks up puts its threads' values.
  threads_frame,
  own_exchange,
  /// A word that stands for `Block::wants_round`.
  round_request,
  /// `StateMachine::pending_bytes` of room, for gangs alone.
  pending_updates,
  thread_parameters,
};

/// Whether `value` is computed from a thread's parameter by a few steps of arithmetic.
bool derives_from(const llvm::Value* value, ThreadParameter parameter, unsigned steps = 8);

/// Whether a condition has few terms when written out. One that shares its terms may have more than can be
/// visited.
bool has_few_terms(const llvm::Value* condition);

/// How the gangs of a kernel that never waits go through adjacent blocks, so as to read memory in order.
enum class Order : std::uint8_t {
  blocks,
  /// The thread runs one round of a loop over its block. Each block runs all its rounds before the next.
  rounds,
  /// The first row of each block, then the second of each.
  rows,
  /// The same, where the kernel cannot tell that row of the grid from a row of one wide block.
  joined_rows,
};

/// The functions of the state machine, and the facts that KernelRecord states of them.
struct StateMachine {
  llvm::Function* thread = nullptr;
  llvm::Function* gang = nullptr;
  /// Both take `pending_updates`: one empties it before the first gang, and the other makes the updates that
  /// gangs have put off. Null if they put off none.
  llvm::Function *clear_pending = nullptr, *apply_pending = nullptr;
  /// Null if the kernel never waits.
  llvm::Constant* places = nullptr;
  std::uint32_t gang_size = 1;
  std::uint32_t static_shared = 0;
  std::uint32_t locals_bytes = 0;
  std::uint32_t thread_frame_bytes = 0;
  std::uint32_t gang_frame_bytes = 0;
  std::uint32_t pending_bytes = 0;
  bool takes_turns = false;
  bool gangs_span_rows = false;
  Order order = Order::blocks;
};

}  // namespace hone::backend::cpu
