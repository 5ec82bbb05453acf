// LLVM's reasoning about loops and addresses, and what several steps ask of it.
#pragma once

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace hone::backend::cpu {

struct Analyses {
  explicit Analyses(llvm::Function& function)
      : library(known_functions),
        assumptions(function),
        dominators(function),
        loops(dominators),
        evolution(function, library, assumptions, dominators, loops) {}

  llvm::TargetLibraryInfoImpl known_functions;
  llvm::TargetLibraryInfo library;
  llvm::AssumptionCache assumptions;
  llvm::DominatorTree dominators;
  llvm::LoopInfo loops;
  llvm::ScalarEvolution evolution;
};

/// Null unless each round of the loop adds the same to it.
inline const llvm::SCEVAddRecExpr* as_counter(const llvm::SCEV* value, const llvm::Loop& loop) {
  const auto* counter = llvm::dyn_cast<llvm::SCEVAddRecExpr>(value);
  // To work out a quotient ahead of its place could trap.
  const auto divides = [](const llvm::SCEV* part) {
    return llvm::isa<llvm::SCEVUDivExpr>(part) && !llvm::isa<llvm::SCEVConstant>(part->operands()[1]);
  };
  return counter != nullptr && counter->getLoop() == &loop && counter->isAffine() &&
                 !llvm::SCEVExprContains(counter, divides)
             ? counter
             : nullptr;
}

/// Whether it is over a few items per thread, and so is to be unrolled whole, as a GPU's compiler would:
/// local arrays then become values, and shuffles get constant sources.
inline bool is_short(const llvm::Loop& loop, std::size_t trips) {
  constexpr std::size_t max_trips = 16, max_instructions = 2000;
  std::size_t instructions = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) instructions += block->size();
  return loop.isInnermost() && trips != 0 && trips <= max_trips && trips * instructions <= max_instructions;
}

}  // namespace hone::backend::cpu
