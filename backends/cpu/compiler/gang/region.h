// The code between a branch that parts a gang's lanes and the block where they all meet again.
#pragma once

#include <llvm/ADT/SetVector.h>

#include <memory>
#include <vector>

#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {

struct Extent {
  /// All that lies between. It has the branch's own block only if that is in a loop here.
  llvm::SetVector<llvm::BasicBlock*> blocks;
  /// No value of `blocks` is used beyond them, but by this block's phis.
  llvm::BasicBlock* join = nullptr;

  /// What a phi of the join gets whichever way lanes come from the branch, if it is made before; else null.
  llvm::Value* common_input(const llvm::PHINode& phi, const llvm::BranchInst& branch) const;
};

/// A copy of the code as a function of its own, which a gang runs under masks.
class Region {
 public:
  /// Null if the copy has a loop with two ways in.
  static std::unique_ptr<Region> copy(llvm::BranchInst& branch, const Extent& extent);
  ~Region();

  /// Runs it with all lanes at the branch. Returns what each phi of the join gets.
  std::vector<llvm::Value*> emit(Lanes& outer) const;
  llvm::BasicBlock* join() const { return join_; }

 private:
  Region() = default;

  llvm::Function* function_ = nullptr;
  /// What its parameters stand for.
  llvm::SetVector<llvm::Value*> inputs_;
  llvm::BasicBlock* join_ = nullptr;
  /// `common_input` of each of its phis.
  std::vector<llvm::Value*> common_inputs_;
  /// Its last block, which has the join's phis and nothing else.
  llvm::BasicBlock* exit_ = nullptr;
};

/// Emits `function`, whose parameters `lanes` has, with all lanes at its start. Returns the phis of `exit`.
std::vector<llvm::Value*> emit_masked(llvm::Function& function, llvm::BasicBlock* exit, Shapes& shapes,
                                      Lanes& lanes);

}  // namespace hone::backend::cpu
