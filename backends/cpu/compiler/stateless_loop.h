// Finds the loops whose rounds can be run one at a time with nothing kept in between.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>

#include <optional>

namespace hone::backend::cpu {

/// A loop of a thread, any round of which can be run from the thread's start: it needs nothing from the round
/// before but counters, and what precedes the loop is short and may be repeated.
struct StatelessLoop {
  /// The loop goes on only while `counter` is below `bound`.
  struct Test {
    llvm::ICmpInst* comparison = nullptr;
    /// What `comparison` gives meanwhile.
    bool outcome = false;
    bool is_signed = false;
    const llvm::SCEVAddRecExpr* counter = nullptr;
    llvm::Value* bound = nullptr;
  };

  static std::optional<StatelessLoop> find(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                                           const llvm::DominatorTree& dominators);

  /// The blocks that lead to it.
  llvm::SmallVector<llvm::BasicBlock*> before;
  /// Its other tests end it in the same round for all the threads of the grid.
  llvm::SmallVector<Test, 2> tests;
  /// Of both kinds.
  unsigned conditions = 0;
  /// The way out, if there is only one test, and its counter may wrap from below the bound to below it again.
  std::optional<llvm::Loop::Edge> missed_exit;
};

}  // namespace hone::backend::cpu
