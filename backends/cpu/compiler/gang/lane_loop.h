// Runs a copy of one instruction for each lane. Vectors pass through scratch memory.
#pragma once

#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {

class LaneLoop {
 public:
  LaneLoop(llvm::Instruction& instruction, Lanes& lanes);

  /// Readies an operand for `value_for`. Returns the vectors that it is computed from.
  llvm::SmallVector<llvm::Value*, 2> prepare(llvm::Value* operand);
  /// `lane` has 64 bits.
  llvm::Value* value_for(llvm::Value* operand, llvm::Value* lane);

  /// For the lanes of `mask`. Returns the vector of results, or null if nothing uses them.
  llvm::Value* run(llvm::Value* mask);

 private:
  void run_for(llvm::Value* bits);
  llvm::Value* run_chunk(llvm::Value* first, unsigned count);
  llvm::Value* element(unsigned scratch, llvm::Type* type, llvm::Value* lane);
  llvm::Value* copy_for(llvm::Instruction& original, llvm::Value* lane);
  llvm::Value* collect();

  llvm::Instruction& instruction_;
  Lanes& lanes_;
  GangBuilder& builder_;
  /// The parts of the result, which take the first of the scratch memory.
  llvm::SmallVector<llvm::Type*, 2> results_;
  /// Which scratch memory has each vector.
  llvm::DenseMap<llvm::Value*, unsigned> spilled_;
};

}  // namespace hone::backend::cpu
