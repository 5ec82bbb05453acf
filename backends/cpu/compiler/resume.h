// Cuts a function into a state machine: it returns at each stop, and a later call goes on from there.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ValueMap.h>

#include <cstdint>
#include <vector>

namespace hone::backend::cpu {

/// Where a call may begin.
struct Resumption {
  /// Has no phi, and one predecessor, which has no other successor.
  llvm::BasicBlock* block;
  std::uint32_t place;
  /// Whether the function also returns on its way there. If not, the caller fills the frame.
  bool is_stop;
};

/// Integers of odd widths lie in memory as the next that is whole bytes, in vectors too.
llvm::Type* stored_type(llvm::Type* type);
void store_value(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Value* address);
llvm::Value* load_value(llvm::IRBuilder<>& builder, llvm::Type* type, llvm::Value* address);

/// Where a function's values lie between calls. Frames come in groups of `columns`, which hold each value of
/// all their frames side by side, as a vector.
class Frame {
 public:
  explicit Frame(unsigned columns) : columns_(columns) {}

  /// The value's place in the group at `group`, for `column`; the first if that is null.
  llvm::Value* address(llvm::IRBuilder<>& builder, llvm::Instruction* value, llvm::Value* group,
                       llvm::Value* column = nullptr);
  /// For one column.
  std::uint32_t bytes() const { return llvm::alignTo(end_, alignment_); }
  unsigned columns() const { return columns_; }

 private:
  unsigned columns_;
  std::uint64_t end_ = 0;
  std::uint64_t alignment_ = 1;
  llvm::ValueMap<llvm::Value*, std::uint64_t> offsets_;
};

/// For each of `blocks`, the values that a call which begins there takes from the frame.
using SavedValues = llvm::DenseMap<const llvm::BasicBlock*, std::vector<llvm::Instruction*>>;
SavedValues find_saved_values(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions);

/// `function` has a thread's parameters. Called with a `start_place` that it lacks, it returns that.
void make_resumable(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions, Frame& frame);

}  // namespace hone::backend::cpu
