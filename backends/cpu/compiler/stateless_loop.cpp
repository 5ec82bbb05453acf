#include "backends/cpu/compiler/stateless_loop.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/compiler/analyses.h"
#include "backends/cpu/compiler/thread_function.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::SCEV;
using llvm::Value;

/// Each round repeats them.
constexpr std::size_t max_instructions_before = 100;

bool is_extent(const Value* value) {
  const auto* parameter = llvm::dyn_cast<llvm::Argument>(value);
  return parameter != nullptr && parameter->getArgNo() >= grid_extent && parameter->getArgNo() < thread_rank;
}

bool reads_argument(const Value* value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && load->getPointerOperand()->stripInBoundsConstantOffsets() ==
                                load->getFunction()->getArg(launch_arguments);
}

/// Whether it is the same in all the threads of the grid.
bool is_common(const SCEV* expression) {
  return !llvm::SCEVExprContains(expression, [](const SCEV* part) {
    const auto* leaf = llvm::dyn_cast<llvm::SCEVUnknown>(part);
    return leaf != nullptr && !is_extent(leaf->getValue()) && !reads_argument(leaf->getValue());
  });
}

/// Whether it is a product of extents and positive constants, and so does not count down by wrapping.
bool is_positive(const SCEV* step) {
  if (const auto* number = llvm::dyn_cast<llvm::SCEVConstant>(step))
    return number->getAPInt().isStrictlyPositive();
  if (const auto* leaf = llvm::dyn_cast<llvm::SCEVUnknown>(step)) return is_extent(leaf->getValue());
  return llvm::isa<llvm::SCEVMulExpr, llvm::SCEVZeroExtendExpr, llvm::SCEVSignExtendExpr>(step) &&
         llvm::all_of(step->operands(), is_positive);
}

/// Whether `__restrict__` rules out that the thread writes what it reads.
bool stays_unwritten(const llvm::LoadInst& load) {
  const llvm::TargetLibraryInfoImpl known_functions;
  const llvm::TargetLibraryInfo library(known_functions);
  llvm::ScopedNoAliasAAResult scopes;
  llvm::AAResults aliases(library);
  aliases.addAAResult(scopes);
  return llvm::none_of(llvm::instructions(*load.getFunction()), [&](const Instruction& other) {
    return other.mayWriteToMemory() && !other.isLifetimeStartOrEnd() &&
           !llvm::isa<llvm::NoAliasScopeDeclInst, llvm::AssumeInst>(other) &&
           llvm::isModSet(aliases.getModRefInfo(&other, llvm::MemoryLocation::get(&load)));
  });
}

bool may_repeat(const Instruction& instruction) {
  if (llvm::isa<llvm::NoAliasScopeDeclInst, llvm::AssumeInst>(instruction)) return true;
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return reads_argument(load) || load->hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
           (load->isSimple() && stays_unwritten(*load));
  }
  return !instruction.mayHaveSideEffects() && !instruction.mayReadFromMemory() &&
         (!llvm::isa<llvm::CallInst>(instruction) || llvm::isa<llvm::IntrinsicInst>(instruction));
}

/// A local variable whose life has a marked start keeps nothing: `may_repeat` allows no such mark before the
/// loop.
bool keeps_state(const Instruction& instruction) {
  const auto starts_life = [](const llvm::User* user) {
    return match(user, m_Intrinsic<llvm::Intrinsic::lifetime_start>());
  };
  return wait_of(instruction) != Wait::nothing ||
         (llvm::isa<llvm::AllocaInst>(instruction) && llvm::none_of(instruction.users(), starts_life));
}

class Finder {
 public:
  Finder(const llvm::Loop& loop, llvm::ScalarEvolution& evolution, const llvm::DominatorTree& dominators)
      : loop_(loop), evolution_(evolution), dominators_(dominators) {}

  std::optional<StatelessLoop> find() {
    const llvm::Function& thread = *loop_.getHeader()->getParent();
    const auto is_counter = [&](llvm::PHINode& phi) {
      // The counter of two rounds has become a choice between two values.
      return loop_.isLoopInvariant(phi.getIncomingValueForBlock(loop_.getLoopLatch())) ||
             counter_of(&phi) != nullptr;
    };
    if (!loop_.isLoopSimplifyForm() || !thread.getArg(shared_memory)->use_empty() ||
        llvm::any_of(llvm::instructions(thread), keeps_state) ||
        !llvm::all_of(loop_.getHeader()->phis(), is_counter) || !find_blocks_before() || !find_tests())
      return std::nullopt;
    return std::move(result_);
  }

 private:
  const llvm::SCEVAddRecExpr* counter_of(Value* value) const {
    return evolution_.isSCEVable(value->getType()) ? as_counter(evolution_.getSCEV(value), loop_) : nullptr;
  }

  bool find_blocks_before() {
    std::size_t instructions = 0;
    for (BasicBlock* block : llvm::inverse_depth_first(loop_.getLoopPreheader())) {
      instructions += block->size();
      const auto loops_back = [&](const BasicBlock* next) { return dominators_.dominates(next, block); };
      if (instructions > max_instructions_before || llvm::any_of(llvm::successors(block), loops_back) ||
          !llvm::all_of(*block, may_repeat))
        return false;
      result_.before.push_back(block);
    }
    return true;
  }

  bool find_tests() {
    llvm::SmallVector<llvm::Loop::Edge> exits;
    loop_.getExitEdges(exits);
    // A failure ends the launch.
    llvm::erase_if(exits, [](const llvm::Loop::Edge& exit) {
      return llvm::isa<llvm::UnreachableInst>(exit.second->getTerminator());
    });
    for (const auto& [from, to] : exits) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(from->getTerminator());
      if (branch == nullptr || !dominators_.dominates(from, loop_.getLoopLatch()) ||
          !add_tests(branch->getCondition(), branch->getSuccessor(0) != to))
        return false;
    }
    const bool may_wrap = llvm::any_of(result_.tests, [&](const StatelessLoop::Test& test) {
      llvm::Type* wide = test.counter->getType()->getExtendedType();
      return !llvm::isa<llvm::SCEVAddRecExpr>(test.is_signed
                                                  ? evolution_.getSignExtendExpr(test.counter, wide)
                                                  : evolution_.getZeroExtendExpr(test.counter, wide));
    });
    if (may_wrap) result_.missed_exit = exits[0];
    // A counter that wraps past its bound means nothing good, unless something else ends the loop.
    return !may_wrap || result_.conditions == 1;
  }

  /// The loop goes on while `condition` has `outcome`.
  bool add_tests(Value* condition, bool outcome) {
    if (!has_few_terms(condition)) return false;
    Value *left = nullptr, *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) return add_tests(left, !outcome);
    if (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))
      return add_tests(left, outcome) && add_tests(right, outcome);
    ++result_.conditions;
    if (const auto* flag = llvm::dyn_cast<llvm::PHINode>(condition)) {
      return flag->getParent() == loop_.getHeader() &&
             llvm::all_of(flag->incoming_values(), llvm::IsaPred<llvm::ConstantInt>);
    }
    auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (comparison == nullptr || !comparison->getOperand(0)->getType()->isIntegerTy()) return false;
    auto holds = outcome ? comparison->getPredicate() : comparison->getInversePredicate();
    left = comparison->getOperand(0);
    right = comparison->getOperand(1);
    if (loop_.isLoopInvariant(left)) {
      std::swap(left, right);
      holds = llvm::ICmpInst::getSwappedPredicate(holds);
    }
    const llvm::SCEVAddRecExpr* counter = counter_of(left);
    if (counter == nullptr || !loop_.isLoopInvariant(right)) return false;
    if (is_common(counter) && is_common(evolution_.getSCEV(right))) return true;
    result_.tests.push_back({comparison, outcome, llvm::ICmpInst::isSigned(holds), counter, right});
    return llvm::ICmpInst::isLT(holds) && is_positive(counter->getOperand(1)) &&
           (left->getType()->isIntegerTy(32) || left->getType()->isIntegerTy(64));
  }

  const llvm::Loop& loop_;
  llvm::ScalarEvolution& evolution_;
  const llvm::DominatorTree& dominators_;
  StatelessLoop result_;
};

}  // namespace

std::optional<StatelessLoop> StatelessLoop::find(const llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                                                 const llvm::DominatorTree& dominators) {
  return Finder(loop, evolution, dominators).find();
}

}  // namespace hone::backend::cpu
