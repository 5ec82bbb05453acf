#include "backends/cpu/compiler/gang/gang.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/compiler/gang/bytes.h"
#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/gang/fields.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

llvm::Function& declare_like(llvm::Function& thread) {
  llvm::Function* gang =
      llvm::Function::Create(thread.getFunctionType(), thread.getLinkage(), "hone.gang", thread.getParent());
  gang->setAttributes(thread.getAttributes());
  return *gang;
}

class GangEmitter {
 public:
  GangEmitter(llvm::Function& thread, const Plan& plan, Places& places, Frame& thread_frame)
      : thread_(thread),
        plan_(plan),
        places_(places),
        thread_frame_(thread_frame),
        builder_(declare_like(thread), plan.shapes.width()),
        lanes_(builder_, plan.shapes),
        gang_{&builder_.function},
        likely_(llvm::MDBuilder(thread.getContext()).createLikelyBranchWeights()) {}

  Gang emit_all() {
    split_at_breakups();
    for (llvm::Argument& parameter : thread_.args())
      lanes_.set(&parameter, gang_.function->getArg(parameter.getArgNo()));
    const llvm::ReversePostOrderTraversal order(&thread_);
    for (BasicBlock* block : order) {
      builder_.SetInsertPoint(starts_[block] = builder_.add_block());
      for (llvm::PHINode& phi : block->phis()) lanes_.set(&phi, builder_.CreatePHI(lanes_.type_of(&phi), 2));
    }
    for (BasicBlock* block : order) {
      builder_.SetInsertPoint(starts_[block]);
      for (Instruction& instruction : llvm::make_range(block->getFirstNonPHIIt(), block->end()))
        emit_step(instruction);
    }
    return gang_;
  }

 private:
  void split_at_breakups() {
    for (const auto& [cause, restart] : plan_.breakups) {
      if (restart == nullptr || !breakup_indices_.try_emplace(restart, gang_.breakups.size()).second)
        continue;
      gang_.breakups.push_back(
          {restart->getParent()->splitBasicBlock(restart), places_.add_breakup(), false});
    }
    saved_ = find_saved_values(thread_, gang_.breakups);
  }

  void emit_step(Instruction& instruction) {
    builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
    if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) return emit_branch(*branch);
    if (instruction.isTerminator()) {
      builder_.Insert(instruction.clone());
    } else if (is_within_warp(wait_of(instruction))) {
      emit_warp_operation(llvm::cast<llvm::CallInst>(instruction), lanes_);
    } else if (wait_of(instruction) != Wait::nothing) {
      gang_.stops.push_back({builder_.add_block(), places_.number_of(instruction), true});
      builder_.CreateBr(gang_.stops.back().block);
      builder_.SetInsertPoint(gang_.stops.back().block);
    } else if (const auto index = plan_.record_of.find(&instruction); index != plan_.record_of.end()) {
      const RecordAccess& access = plan_.records[index->second];
      if (access.leader == &instruction) emit_records(access);
    } else if (!emit_packed_store(instruction)) {
      if (plan_.shapes.is_guess(&instruction)) {
        BasicBlock* next = builder_.add_block();
        Value* holds = emit_guard(instruction, lanes_);
        builder_.CreateCondBr(holds, next, breakup_for(instruction), likely_);
        builder_.SetInsertPoint(next);
      }
      emit(instruction, lanes_, nullptr);
    }
  }

  void emit_records(const RecordAccess& access) {
    if (llvm::isa<llvm::LoadInst>(access.leader)) return load_records(access, lanes_);
    llvm::SmallVector<Value*> fields;
    for (const Instruction* store : access.fields) fields.push_back(store->getOperand(0));
    Value* records = emit_fields_together(access.fields, plan_, lanes_);
    store_records(access, records != nullptr ? records : interleave(fields, lanes_), lanes_);
  }

  /// Of adjacent words that have fields, as a `half2` does.
  bool emit_packed_store(Instruction& instruction) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store == nullptr || !store->isSimple()) return false;
    const Shape address = plan_.shapes.of(store->getPointerOperand());
    if (address.varies || address.stride < 2 || address.stride != bytes_of(store->getValueOperand()))
      return false;
    Value* records = emit_fields_together(&instruction, plan_, lanes_);
    if (records != nullptr) store_records({.fields = {store}, .leader = store}, records, lanes_);
    return records != nullptr;
  }

  /// A block that hands the lanes' values to their threads.
  BasicBlock* breakup_for(const Instruction& cause) {
    const Instruction* restart = plan_.breakups.lookup(&cause);
    BasicBlock*& block = exits_[restart];
    if (block != nullptr) return block;
    const llvm::IRBuilderBase::InsertPointGuard back(builder_);
    builder_.SetInsertPoint(block = builder_.add_block());
    const Resumption resumption =
        restart != nullptr ? gang_.breakups[breakup_indices_.at(restart)] : Resumption{};
    for (Instruction* value : saved_.lookup(resumption.block)) {
      Value* all = lanes_.vector(value);
      store_value(builder_, all,
                  thread_frame_.address(builder_, value, gang_.function->getArg(threads_frame)));
    }
    builder_.CreateRet(builder_.getInt32(resumption.place));
    return block;
  }

  /// A block that leads to `to` as the thread's edge does.
  BasicBlock* edge(BasicBlock* from, BasicBlock* to) {
    if (to->phis().empty()) return starts_[to];
    const llvm::IRBuilderBase::InsertPointGuard back(builder_);
    builder_.SetInsertPoint(builder_.add_block());
    std::vector<Value*> inputs;
    for (llvm::PHINode& phi : to->phis())
      inputs.push_back(lanes_.input_for(phi, phi.getIncomingValueForBlock(from)));
    return enter(to, inputs);
  }

  BasicBlock* enter(BasicBlock* block, const std::vector<Value*>& inputs) {
    for (const auto [phi, input] : llvm::zip_equal(starts_[block]->phis(), inputs))
      phi.addIncoming(input, builder_.GetInsertBlock());
    return builder_.CreateBr(starts_[block])->getParent();
  }

  void emit_branch(llvm::BranchInst& branch) {
    BasicBlock* first = edge(branch.getParent(), branch.getSuccessor(0));
    if (branch.isUnconditional()) {
      builder_.CreateBr(first);
      return;
    }
    BasicBlock* second = edge(branch.getParent(), branch.getSuccessor(1));
    Value* condition = branch.getCondition();
    if (plan_.shapes.of(condition).is_uniform()) {
      builder_.CreateCondBr(lanes_.get(condition), first, second,
                            branch.getMetadata(llvm::LLVMContext::MD_prof));
      return;
    }
    const auto region = plan_.regions.find(&branch);
    BasicBlock *not_all = builder_.add_block(),
               *parted = region != plan_.regions.end() ? builder_.add_block() : breakup_for(branch);
    const bool is_at_ends = is_bounds_check(condition, plan_.shapes);
    Value* bits = is_at_ends ? nullptr : builder_.bits_of(builder_.CreateFreeze(lanes_.vector(condition)));
    const auto all_have = [&](bool outcome) {
      if (is_at_ends) return emit_surely(condition, outcome, lanes_);
      return builder_.CreateIsNull(outcome ? builder_.CreateNot(bits) : bits);
    };
    // An `if` with no `else` is mostly entered, so that is tested first.
    const bool usual = branch.getSuccessor(0)->getSinglePredecessor() != nullptr ||
                       branch.getSuccessor(1)->getSinglePredecessor() == nullptr;
    if (!usual) std::swap(first, second);
    builder_.CreateCondBr(
        is_at_ends && !places_.has_waits() ? emit_surely_by_range(condition, usual, lanes_) : all_have(usual),
        first, not_all);
    builder_.SetInsertPoint(not_all);
    builder_.CreateCondBr(all_have(!usual), second, parted,
                          is_at_ends || region == plan_.regions.end() ? likely_ : nullptr);
    if (region == plan_.regions.end()) return;
    builder_.SetInsertPoint(parted);
    // A bounds check needs its vector only here, so it is not made ahead, nor kept across a stop.
    Lanes local(builder_, plan_.shapes, &lanes_);
    if (is_at_ends) emit_again(condition, local);
    builder_.is_at_row_end = is_at_ends && plan_.runs_rows;
    enter(region->second->join(), region->second->emit(local));
    builder_.is_at_row_end = false;
  }

  void emit_again(Value* value, Lanes& lanes) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || !plan_.shapes.of(value).varies) return;
    for (Value* operand : instruction->operand_values()) emit_again(operand, lanes);
    emit(*instruction, lanes, nullptr);
  }

  llvm::Function& thread_;
  const Plan& plan_;
  Places& places_;
  Frame& thread_frame_;
  GangBuilder builder_;
  Lanes lanes_;
  Gang gang_;
  llvm::MDNode* likely_;
  llvm::DenseMap<const BasicBlock*, BasicBlock*> starts_;
  /// By the instruction at which the threads go on.
  llvm::DenseMap<const Instruction*, unsigned> breakup_indices_;
  llvm::DenseMap<const Instruction*, BasicBlock*> exits_;
  SavedValues saved_;
};

}  // namespace

Gang emit_gang(llvm::Function& thread, const Plan& plan, Places& places, Frame& thread_frame) {
  return GangEmitter(thread, plan, places, thread_frame).emit_all();
}

}  // namespace hone::backend::cpu
