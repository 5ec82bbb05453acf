// Runs every block of a function in turn, each under the mask of the lanes that have come to it.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/gang/region.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// A block with no more instructions than this, all harmless, runs sooner than a test of its mask.
constexpr std::size_t short_block = 5;

/// Masks and phis are variables, which the edges write. A block's code encloses that of the blocks that it
/// dominates, so all are skipped at once if no lane comes, and values still dominate their uses.
class MaskedEmitter {
 public:
  MaskedEmitter(llvm::Function& function, BasicBlock* exit, Lanes& lanes)
      : function_(function),
        exit_(exit),
        lanes_(lanes),
        builder_(lanes.builder),
        dominators_(function),
        loops_(dominators_),
        mask_type_(builder_.widen(builder_.getInt1Ty())) {}

  /// Only at a loop's head do all the lanes that come take the same edge at the same time.
  void solve(Shapes& shapes) const {
    for (BasicBlock& block : function_) {
      if (loops_.isLoopHeader(&block)) continue;
      for (const llvm::PHINode& phi : block.phis()) shapes.assume(&phi, varying);
    }
    shapes.solve();
  }

  std::vector<Value*> emit_all() {
    for (BasicBlock* block : llvm::ReversePostOrderTraversal(&function_)) {
      variables_[block] = builder_.add_variable(mask_type_);
      for (const llvm::PHINode& phi : block->phis())
        variables_[&phi] = builder_.add_variable(lanes_.type_of(&phi));
      clear(*block);
      if (!block->isEntryBlock() && block != exit_) file_under_parent(block);
    }
    emit_block(function_.getEntryBlock(), llvm::Constant::getAllOnesValue(mask_type_));
    std::vector<Value*> results;
    for (const llvm::PHINode& phi : exit_->phis()) results.push_back(read(&phi));
    return results;
  }

 private:
  /// A block beyond a loop waits until the last lane has left that.
  void file_under_parent(BasicBlock* block) {
    BasicBlock* parent = dominators_.getNode(block)->getIDom()->getBlock();
    const llvm::Loop* left = nullptr;
    for (const llvm::Loop* loop = loops_.getLoopFor(parent); loop != nullptr && !loop->contains(block);
         loop = loop->getParentLoop())
      left = loop;
    (left != nullptr ? after_loop_[left->getHeader()] : children_[parent]).push_back(block);
  }

  Value* read(const Value* owner) {
    llvm::AllocaInst* variable = variables_.at(owner);
    return builder_.CreateLoad(variable->getAllocatedType(), variable);
  }

  void clear(const BasicBlock& block) {
    builder_.CreateStore(llvm::Constant::getNullValue(mask_type_), variables_.at(&block));
    for (const llvm::PHINode& phi : block.phis())
      builder_.CreateStore(llvm::PoisonValue::get(lanes_.type_of(&phi)), variables_.at(&phi));
  }

  /// Takes what the edges have left for the block, and returns its mask.
  Value* take(BasicBlock& block) {
    Value* mask = read(&block);
    for (const llvm::PHINode& phi : block.phis()) lanes_.set(&phi, read(&phi));
    clear(block);
    return mask;
  }

  Value* any(Value* mask) { return builder_.CreateIsNotNull(builder_.bits_of(mask)); }

  void emit_tree(BasicBlock& block) {
    const bool is_header = loops_.isLoopHeader(&block);
    const auto is_harmless = [](const Instruction& instruction) {
      return instruction.isTerminator() || llvm::isa<llvm::PHINode>(instruction) ||
             (llvm::isSafeToSpeculativelyExecute(&instruction) && !instruction.mayReadFromMemory() &&
              !llvm::isa<llvm::CallInst>(instruction));
    };
    if (!is_header && block.size() <= short_block && llvm::all_of(block, is_harmless))
      return emit_block(block, take(block));

    Value* mask = is_header ? read(&block) : take(block);
    BasicBlock *body = builder_.add_block(), *skip = builder_.add_block();
    builder_.CreateCondBr(any(mask), body, skip);
    builder_.SetInsertPoint(body);
    emit_block(block, is_header ? take(block) : mask);
    if (is_header) {
      BasicBlock* after = builder_.add_block();
      builder_.CreateCondBr(any(read(&block)), body, after);
      builder_.SetInsertPoint(after);
      for (BasicBlock* next : after_loop_.lookup(&block)) emit_tree(*next);
    }
    builder_.CreateBr(skip);
    builder_.SetInsertPoint(skip);
    if (is_header) clear(block);
  }

  void emit_block(BasicBlock& block, Value* mask) {
    for (Instruction& instruction :
         llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
      // The only waits here are those that lanes in step can do without.
      if (wait_of(instruction) == Wait::nothing) emit(instruction, lanes_, mask);
    }
    if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator())) {
      if (branch->isConditional()) {
        Value* condition = lanes_.vector(branch->getCondition());
        emit_edge(block, *branch->getSuccessor(0), builder_.CreateLogicalAnd(mask, condition));
        emit_edge(block, *branch->getSuccessor(1),
                  builder_.CreateLogicalAnd(mask, builder_.CreateNot(condition)));
      } else {
        emit_edge(block, *branch->getSuccessor(0), mask);
      }
    }
    for (BasicBlock* child : children_.lookup(&block)) emit_tree(*child);
  }

  void emit_edge(BasicBlock& from, BasicBlock& to, Value* mask) {
    builder_.CreateStore(builder_.CreateOr(mask, read(&to)), variables_.at(&to));
    for (const llvm::PHINode& phi : to.phis()) {
      Value* value = lanes_.input_for(phi, phi.getIncomingValueForBlock(&from));
      if (!loops_.isLoopHeader(&to)) value = builder_.CreateSelect(mask, value, read(&phi));
      builder_.CreateStore(value, variables_.at(&phi));
    }
  }

  llvm::Function& function_;
  BasicBlock* exit_;
  Lanes& lanes_;
  GangBuilder& builder_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::Type* mask_type_;
  /// For a block its mask, and for a phi its value.
  llvm::DenseMap<const Value*, llvm::AllocaInst*> variables_;
  /// In an order in which every edge but a loop's own leads forward.
  llvm::DenseMap<const BasicBlock*, llvm::SmallVector<BasicBlock*>> children_, after_loop_;
};

}  // namespace

std::vector<Value*> emit_masked(llvm::Function& function, BasicBlock* exit, Shapes& shapes, Lanes& lanes) {
  MaskedEmitter emitter(function, exit, lanes);
  emitter.solve(shapes);
  return emitter.emit_all();
}

}  // namespace hone::backend::cpu
