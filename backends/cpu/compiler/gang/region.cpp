#include "backends/cpu/compiler/gang/region.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// Where a use in the region reads its value; null for a phi's input from elsewhere.
BasicBlock* place_of(const llvm::Use& use, const Extent& extent, const BasicBlock* start) {
  const auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  if (phi == nullptr) return llvm::cast<Instruction>(use.getUser())->getParent();
  BasicBlock* from = phi->getIncomingBlock(use);
  return from == start || extent.blocks.contains(from) ? from : nullptr;
}

/// The values that the region may read before it makes them, if it ever does.
llvm::SetVector<Value*> find_inputs(llvm::BranchInst& branch, const Extent& extent) {
  llvm::SetVector<Value*> inputs;
  const auto is_read_first = [&](const Instruction* value, BasicBlock* place) {
    if (!extent.blocks.contains(const_cast<BasicBlock*>(value->getParent()))) return true;
    llvm::SetVector<BasicBlock*> before;
    before.insert(place);
    for (std::size_t next = 0; next < before.size(); ++next) {
      if (before[next] == value->getParent()) continue;
      for (BasicBlock* from : llvm::predecessors(before[next])) {
        if (from == branch.getParent()) return true;
        if (extent.blocks.contains(from)) before.insert(from);
      }
    }
    return false;
  };
  const auto read = [&](Instruction& user) {
    for (const llvm::Use& use : user.operands()) {
      BasicBlock* place = place_of(use, extent, branch.getParent());
      if (place == nullptr || !llvm::isa<Instruction, llvm::Argument>(use) || inputs.contains(use)) continue;
      const bool is_at_branch =
          &user == &branch || (llvm::isa<llvm::PHINode>(user) && place == branch.getParent());
      if (is_at_branch || llvm::isa<llvm::Argument>(use) ||
          is_read_first(llvm::cast<Instruction>(use), place))
        inputs.insert(use);
    }
  };
  read(branch);
  for (BasicBlock* block : extent.blocks) llvm::for_each(*block, read);
  llvm::for_each(extent.join->phis(), read);
  return inputs;
}

/// Gives each loop one way in, one way round, and a phi for each value that leaves it.
bool simplify_loops(llvm::Function& function, const BasicBlock* exit) {
  for (BasicBlock& block : function) {
    if (&block != exit && block.getSinglePredecessor() != nullptr) llvm::FoldSingleEntryPHINodes(&block);
  }
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
  if (llvm::containsIrreducibleCFG<BasicBlock*>(order, loops)) return false;
  for (llvm::Loop* loop : std::vector(loops.begin(), loops.end()))
    llvm::simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (llvm::Loop* loop : loops) llvm::formLCSSARecursively(*loop, dominators, &loops, nullptr);
  return llvm::all_of(loops.getLoopsInPreorder(),
                      [](llvm::Loop* loop) { return loop->isLoopSimplifyForm(); });
}

}  // namespace

Value* Extent::common_input(const llvm::PHINode& phi, const llvm::BranchInst& branch) const {
  Value* common = nullptr;
  for (const llvm::Use& input : phi.incoming_values()) {
    if (place_of(input, *this, branch.getParent()) == nullptr) continue;
    auto* made = llvm::dyn_cast<Instruction>(input);
    if ((common != nullptr && common != input) || (made != nullptr && blocks.contains(made->getParent())))
      return nullptr;
    common = input;
  }
  return common;
}

std::unique_ptr<Region> Region::copy(llvm::BranchInst& branch, const Extent& extent) {
  std::unique_ptr<Region> region(new Region);
  llvm::LLVMContext& context = branch.getContext();
  region->join_ = extent.join;
  for (const llvm::PHINode& phi : extent.join->phis())
    region->common_inputs_.push_back(extent.common_input(phi, branch));
  region->inputs_ = find_inputs(branch, extent);
  std::vector<llvm::Type*> types;
  for (const Value* input : region->inputs_) types.push_back(input->getType());
  llvm::Function* function = region->function_ =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false),
                             llvm::GlobalValue::InternalLinkage, "", branch.getModule());

  llvm::ValueToValueMapTy copies;
  llvm::DenseMap<Value*, Value*> parameters;
  for (llvm::Argument& parameter : function->args()) {
    Value* input = region->inputs_[parameter.getArgNo()];
    copies[input] = parameters[input] = &parameter;
  }
  const auto at_start = [&](Value* value) { return parameters.contains(value) ? parameters[value] : value; };
  BasicBlock* start = BasicBlock::Create(context, "", function);
  for (BasicBlock* block : extent.blocks) copies[block] = llvm::CloneBasicBlock(block, copies, "", function);
  copies[extent.join] = region->exit_ = BasicBlock::Create(context, "", function);
  llvm::IRBuilder<> builder(region->exit_);
  for (llvm::PHINode& phi : extent.join->phis()) builder.Insert(phi.clone());
  builder.CreateRetVoid();

  for (BasicBlock& block : *function) {
    for (Instruction& instruction : block) {
      instruction.dropDbgRecords();
      auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction);
      const int from_branch = phi != nullptr ? phi->getBasicBlockIndex(branch.getParent()) : -1;
      Value* first = from_branch >= 0 ? at_start(phi->getIncomingValue(from_branch)) : nullptr;
      if (phi != nullptr)
        phi->removeIncomingValueIf(
            [&](unsigned i) { return !extent.blocks.contains(phi->getIncomingBlock(i)); }, false);
      llvm::RemapInstruction(&instruction, copies,
                             llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
      if (first != nullptr) phi->addIncoming(first, start);
    }
  }
  builder.SetInsertPoint(start);
  builder.CreateCondBr(at_start(branch.getCondition()),
                       llvm::cast<BasicBlock>(copies[branch.getSuccessor(0)]),
                       llvm::cast<BasicBlock>(copies[branch.getSuccessor(1)]));

  // An input that a loop here makes anew has two definitions.
  for (Value* input : region->inputs_) {
    auto* again = llvm::dyn_cast<Instruction>(copies[input]);
    if (again == nullptr) continue;
    llvm::SSAUpdater updater;
    updater.Initialize(input->getType(), "");
    updater.AddAvailableValue(start, parameters[input]);
    updater.AddAvailableValue(again->getParent(), again);
    for (llvm::Use& use : llvm::make_early_inc_range(again->uses())) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      if (llvm::isa<llvm::PHINode>(user) || user->getParent() != again->getParent()) updater.RewriteUse(use);
    }
  }
  return simplify_loops(*function, region->exit_) ? std::move(region) : nullptr;
}

Region::~Region() { function_->eraseFromParent(); }

std::vector<Value*> Region::emit(Lanes& outer) const {
  Shapes shapes(*function_, outer.shapes.width(), Guesses::none);
  Lanes lanes(outer.builder, shapes);
  for (llvm::Argument& parameter : function_->args()) {
    shapes.assume(&parameter, outer.shapes.of(inputs_[parameter.getArgNo()]));
    lanes.set(&parameter, outer.get(inputs_[parameter.getArgNo()]));
  }
  std::vector<Value*> results = emit_masked(*function_, exit_, shapes, lanes);
  for (const auto [phi, common, result] : llvm::zip_equal(join_->phis(), common_inputs_, results)) {
    if (common != nullptr) result = outer.input_for(phi, common);
  }
  return results;
}

}  // namespace hone::backend::cpu
