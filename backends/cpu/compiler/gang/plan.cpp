#include "backends/cpu/compiler/gang/plan.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::BranchInst;
using llvm::Instruction;

/// Regions overlap, so that their copies could grow with the square of the kernel. Together they may have
/// this many instructions, and twice the kernel's.
constexpr std::size_t spare_instructions = 1000;
/// The rounds that a loop is taken to make.
constexpr double loop_weight = 8;
/// In instructions, for a thread that runs alone.
constexpr double stop_cost = 20, warp_operation_cost = 60;

bool is_lane_type(const llvm::Type* type) {
  return type->isPointerTy() || (type->isIntegerTy() && type->getIntegerBitWidth() <= 128) ||
         type->isHalfTy() || type->isFloatTy() || type->isDoubleTy();
}

/// A struct may only be taken apart at once.
bool has_lane_type(const Instruction& instruction) {
  const llvm::Type* type = instruction.getType();
  if (!type->isStructTy()) return type->isVoidTy() || is_lane_type(type);
  unsigned fields = 0;
  for (const Instruction* next = instruction.getNextNode(); llvm::isa<llvm::ExtractValueInst>(next);
       next = next->getNextNode())
    fields += next->getOperand(0) == &instruction ? 1 : 0;
  return llvm::isa<llvm::CallInst, llvm::AtomicCmpXchgInst>(instruction) && instruction.hasNUses(fields) &&
         llvm::all_of(type->subtypes(), is_lane_type);
}

/// As if branches to a failure, from which no lane comes back, were not there.
llvm::PostDominatorTree find_joins(llvm::Function& thread) {
  std::vector<std::tuple<BranchInst*, unsigned, BasicBlock*>> hidden;
  for (BasicBlock& block : thread) {
    auto* branch = llvm::dyn_cast<BranchInst>(block.getTerminator());
    for (unsigned i = 0; branch != nullptr && branch->isConditional() && i < 2; ++i) {
      const BasicBlock* end = branch->getSuccessor(i);
      if (end->getSingleSuccessor() != nullptr) end = end->getSingleSuccessor();
      if (!llvm::isa<llvm::UnreachableInst>(end->getTerminator())) continue;
      hidden.emplace_back(branch, i, branch->getSuccessor(i));
      branch->setSuccessor(i, branch->getSuccessor(1 - i));
      break;
    }
  }
  llvm::PostDominatorTree joins(thread);
  for (const auto& [branch, index, target] : hidden) branch->setSuccessor(index, target);
  return joins;
}

/// What it gives unless an index has reached its end, if it is such a test.
std::optional<bool> usual_outcome(const llvm::Value* condition, const Shapes& shapes) {
  using namespace llvm::PatternMatch;
  if (!has_few_terms(condition)) return std::nullopt;
  const llvm::Value *left = nullptr, *right = nullptr;
  if (match(condition, m_LogicalOp(m_Value(left), m_Value(right)))) {
    const std::optional<bool> first = usual_outcome(left, shapes);
    return first ? first : usual_outcome(right, shapes);
  }
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (test == nullptr || !test->isRelational() || shapes.of(test).is_uniform()) return std::nullopt;
  const bool is_swapped = shapes.of(test->getOperand(0)).is_uniform();
  const llvm::Value* index = test->getOperand(is_swapped ? 1 : 0);
  if (shapes.of(index).stride <= 0 || !derives_from(index, block_index) ||
      llvm::isa<llvm::Constant>(test->getOperand(1)))
    return std::nullopt;
  return (llvm::ICmpInst::isLT(test->getPredicate()) || llvm::ICmpInst::isLE(test->getPredicate())) !=
         is_swapped;
}

/// Those that stand in for others at the end of an array.
llvm::DenseSet<const BasicBlock*> find_rare_blocks(llvm::Function& thread,
                                                   const llvm::DominatorTree& dominators,
                                                   const Shapes& shapes) {
  llvm::DenseSet<const BasicBlock*> rare;
  for (BasicBlock& block : thread) {
    const auto* branch = llvm::dyn_cast<BranchInst>(block.getTerminator());
    const auto is_own = [](const BasicBlock* side) { return side->getSinglePredecessor() != nullptr; };
    if (branch == nullptr || !branch->isConditional() || !llvm::all_of(branch->successors(), is_own))
      continue;
    const std::optional<bool> outcome = usual_outcome(branch->getCondition(), shapes);
    if (!outcome) continue;
    llvm::SmallVector<BasicBlock*> blocks;
    dominators.getDescendants(branch->getSuccessor(*outcome ? 1 : 0), blocks);
    rare.insert(blocks.begin(), blocks.end());
  }
  return rare;
}

class Planner {
 public:
  Planner(llvm::Function& thread, const Places& places, Plan& plan)
      : thread_(thread),
        plan_(plan),
        waits_(places.has_waits()),
        joins_(find_joins(thread)),
        dominators_(thread),
        loops_(dominators_),
        budget_(2 * std::size_t{thread.getInstructionCount()} + spare_instructions) {}

  void run() {
    // Lanes that meet after a region have different values, which may part them at further branches.
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      plan_.shapes.solve();
      for (BasicBlock* block : llvm::ReversePostOrderTraversal(&thread_)) {
        if (BranchInst* branch = parting_branch(*block); branch != nullptr && wants_region(*branch))
          has_changed |= add_region(*branch);
      }
    }
    plan_.records = find_record_accesses(thread_, plan_.shapes);
    for (std::size_t i = 0; i < plan_.records.size(); ++i) {
      for (const Instruction* field : plan_.records[i].fields) {
        if (field != nullptr) plan_.record_of[field] = i;
      }
    }
    for (BasicBlock& block : thread_) {
      for (Instruction& instruction : block) {
        const bool parts = &instruction == parting_branch(block) && !plan_.regions.contains(&instruction);
        if (parts || plan_.shapes.is_guess(&instruction))
          plan_.breakups[&instruction] = find_restart(&instruction);
      }
    }
  }

 private:
  BranchInst* parting_branch(BasicBlock& block) const {
    auto* branch = llvm::dyn_cast<BranchInst>(block.getTerminator());
    return branch != nullptr && branch->isConditional() &&
                   !plan_.shapes.of(branch->getCondition()).is_uniform()
               ? branch
               : nullptr;
  }

  /// The end of an array parts one gang of a whole grid. Its threads may as well finish alone, if they have
  /// little to do; but the ends of rows part many.
  bool wants_region(BranchInst& branch) {
    if (tried_.contains(&branch)) return false;
    const bool has_rows =
        !thread_.getArg(thread_index + 1)->use_empty() || !thread_.getArg(block_index + 1)->use_empty();
    if (waits_ || has_rows || !is_bounds_check(branch.getCondition(), plan_.shapes) ||
        !derives_from(branch.getCondition(), block_index))
      return true;
    const llvm::DomTreeNode* join = joins_.getNode(branch.getParent())->getIDom();
    return join->getBlock() != nullptr &&
           llvm::any_of(llvm::post_order(join->getBlock()),
                        [&](BasicBlock* later) { return loops_.isLoopHeader(later); });
  }

  std::optional<Extent> find_extent(BranchInst& branch) const {
    for (const llvm::DomTreeNode* node = joins_.getNode(branch.getParent())->getIDom();
         node->getBlock() != nullptr; node = node->getIDom()) {
      Extent extent{.join = node->getBlock()};
      const auto add_successors = [&](BasicBlock* block) {
        for (BasicBlock* next : llvm::successors(block)) {
          if (next != extent.join) extent.blocks.insert(next);
        }
      };
      add_successors(branch.getParent());
      for (std::size_t next = 0; next < extent.blocks.size(); ++next) add_successors(extent.blocks[next]);

      const auto is_inside = [&](const llvm::Use& use) {
        auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
        return extent.blocks.contains(phi != nullptr ? phi->getIncomingBlock(use)
                                                     : llvm::cast<Instruction>(use.getUser())->getParent());
      };
      bool is_closed = true;
      for (BasicBlock* block : extent.blocks) {
        for (const Instruction& instruction : *block) {
          const Wait wait = wait_of(instruction);
          if (wait != Wait::nothing && wait != Wait::step && wait != Wait::turn) return std::nullopt;
          is_closed = is_closed && llvm::all_of(instruction.uses(), is_inside);
        }
      }
      if (is_closed) return extent;
    }
    return std::nullopt;
  }

  bool add_region(BranchInst& branch) {
    tried_.insert(&branch);
    const std::optional<Extent> extent = find_extent(branch);
    if (!extent || branch.getSuccessor(0) == branch.getSuccessor(1)) return false;
    std::size_t size = 0;
    for (const BasicBlock* block : extent->blocks) size += block->size();
    std::unique_ptr<Region> region = size <= budget_ ? Region::copy(branch, *extent) : nullptr;
    if (region == nullptr) return false;
    budget_ -= size;
    plan_.regions[&branch] = std::move(region);
    for (const llvm::PHINode& phi : extent->join->phis()) {
      if (extent->common_input(phi, branch) == nullptr) plan_.shapes.assume(&phi, varying);
    }
    return true;
  }

  /// Whether a thread that has come to the block's start has done nothing yet, and has not looped.
  bool is_untouched(BasicBlock* block) const {
    return llvm::all_of(llvm::predecessors(block), [&](BasicBlock* from) {
      return llvm::none_of(llvm::inverse_depth_first(from), [&](const BasicBlock* earlier) {
        return loops_.isLoopHeader(earlier) || llvm::any_of(*earlier, has_effect);
      });
    });
  }

  static bool has_effect(const Instruction& instruction) {
    return instruction.mayHaveSideEffects() && !is_hint(instruction);
  }

  Instruction* find_restart(Instruction* point) const {
    for (;;) {
      BasicBlock* block = point->getParent();
      while (point != block->getFirstNonPHI() && !has_effect(*point->getPrevNode()))
        point = point->getPrevNode();
      if (point != block->getFirstNonPHI()) {
        while (llvm::isa<llvm::ExtractValueInst>(point)) point = point->getNextNode();
        return point;
      }
      if (is_untouched(block)) return nullptr;
      // A region is a further way into the block where it ends, though the thread may have only one.
      const auto ends_here = [&](const auto& region) { return region.second->join() == block; };
      if (block->getSinglePredecessor() == nullptr || llvm::any_of(plan_.regions, ends_here)) return point;
      point = block->getSinglePredecessor()->getTerminator();
    }
  }

  llvm::Function& thread_;
  Plan& plan_;
  bool waits_;
  llvm::PostDominatorTree joins_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  std::size_t budget_;
  llvm::DenseSet<const BranchInst*> tried_;
};

}  // namespace

bool can_widen(const llvm::Function& thread) {
  return llvm::all_of(llvm::instructions(thread), [](const Instruction& instruction) {
    const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local != nullptr) return local->isStaticAlloca() && local->getAlign() <= max_alignment;
    if (instruction.isTerminator())
      return llvm::isa<BranchInst, llvm::ReturnInst, llvm::UnreachableInst>(instruction);
    const auto is_fine = [&](const llvm::Value* operand) {
      return is_lane_type(operand->getType()) || is_hint(instruction) ||
             (llvm::isa<llvm::ExtractValueInst>(instruction) && llvm::isa<Instruction>(operand));
    };
    return !llvm::isa<llvm::VAArgInst>(instruction) && has_lane_type(instruction) &&
           llvm::all_of(instruction.operand_values(), is_fine);
  });
}

Plan make_plan(llvm::Function& thread, const Places& places, const StateMachine& machine) {
  const unsigned width = machine.gang_size;
  // In a kernel that waits a breakup lasts long, so only what nearly always holds is guessed.
  Plan plan(Shapes(thread, width, places.has_waits() ? Guesses::no_wrapping : Guesses::same_quotient));
  const unsigned low_zeros = llvm::Log2_32(width);
  plan.shapes.assume(thread.getArg(thread_index), {.stride = 1, .known = low_zeros});
  plan.shapes.assume(thread.getArg(thread_rank), {.stride = 1, .known = low_zeros});
  if (!machine.gangs_span_rows) plan.shapes.assume(thread.getArg(block_extent), {.known = low_zeros});
  plan.shapes.assume(thread.getArg(local_memory), {.stride = machine.locals_bytes});
  Shapes first_look = plan.shapes;
  first_look.solve();
  widen_indices(thread, first_look);
  Planner(thread, places, plan).run();
  return plan;
}

bool is_worthwhile(llvm::Function& thread, const Plan& plan) {
  const llvm::DominatorTree dominators(thread);
  const llvm::LoopInfo loops(dominators);
  const llvm::DenseSet<const BasicBlock*> rare = find_rare_blocks(thread, dominators, plan.shapes);
  // In instructions for each thread.
  double alone = 0, together = 0;
  for (Instruction& instruction : llvm::instructions(thread)) {
    if (llvm::isa<llvm::PHINode, llvm::GetElementPtrInst>(instruction) || is_hint(instruction) ||
        instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
        rare.contains(instruction.getParent()))
      continue;
    const double weight = std::pow(loop_weight, loops.getLoopDepth(instruction.getParent()));
    const llvm::Type* type = instruction.getType();
    const bool is_wide = type->isIntegerTy() && type->getIntegerBitWidth() > 64;
    const Wait wait = wait_of(instruction);
    alone += weight * (wait == Wait::nothing ? 1 : is_within_warp(wait) ? warp_operation_cost : stop_cost);
    if (plan.record_of.contains(&instruction)) {
      together += 0.5 * weight;
    } else if (is_lanewise(instruction, plan.shapes) || (is_wide && plan.shapes.of(&instruction).varies)) {
      together += 3 * weight;
    } else {
      together +=
          weight * (type->getPrimitiveSizeInBits() == 64 && plan.shapes.of(&instruction).varies ? 0.3 : 0.15);
    }
  }
  return together < alone;
}

}  // namespace hone::backend::cpu
