#include "backends/cpu/compiler/resume.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// A value that takes no more instructions than this is computed again rather than saved.
constexpr int max_recomputed = 12;
/// Keeps a vector from lying across two cache lines.
constexpr std::uint64_t max_slot_alignment = 32;

bool fits_budget(const Value* value, int& budget) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr) return true;
  const bool is_simple = llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::CmpInst,
                                   llvm::GetElementPtrInst, llvm::SelectInst>(value) &&
                         llvm::isSafeToSpeculativelyExecute(instruction) && !value->getType()->isVectorTy() &&
                         instruction->getOpcode() != Instruction::FDiv &&
                         instruction->getOpcode() != Instruction::FRem;
  --budget;
  return budget >= 0 && (is_simple || instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load)) &&
         llvm::all_of(instruction->operand_values(),
                      [&](const Value* part) { return fits_budget(part, budget); });
}

bool is_recomputed(const Value* value) {
  int budget = max_recomputed;
  return fits_budget(value, budget);
}

Value* recompute(llvm::IRBuilder<>& builder, Value* value) {
  auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr) return value;
  Instruction* copy = instruction->clone();
  for (llvm::Use& operand : copy->operands()) operand.set(recompute(builder, operand));
  return builder.Insert(copy);
}

BasicBlock* block_of_use(const llvm::Use& use) {
  auto* phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
  return phi != nullptr ? phi->getIncomingBlock(use) : llvm::cast<Instruction>(use.getUser())->getParent();
}

/// Each value that is needed after some resumption, with the indices of those resumptions.
using Crossings = llvm::MapVector<Instruction*, llvm::SmallVector<unsigned, 2>>;

Crossings find_crossings(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions) {
  llvm::DenseMap<const BasicBlock*, unsigned> indices;
  for (unsigned i = 0; i < resumptions.size(); ++i) indices[resumptions[i].block] = i;
  Crossings crossings;
  for (Instruction& value : llvm::instructions(function)) {
    // A gang's scratch memory is in use for one instruction at a time.
    if (llvm::isa<llvm::AllocaInst>(value)) continue;
    llvm::SmallPtrSet<const BasicBlock*, 16> seen{value.getParent()};
    llvm::SmallVector<const BasicBlock*> pending;
    for (const llvm::Use& use : value.uses()) pending.push_back(block_of_use(use));
    while (!pending.empty()) {
      const BasicBlock* block = pending.pop_back_val();
      if (!seen.insert(block).second) continue;
      if (const auto index = indices.find(block); index != indices.end())
        crossings[&value].push_back(index->second);
      pending.append(llvm::pred_begin(block), llvm::pred_end(block));
    }
  }
  return crossings;
}

class Cutter {
 public:
  Cutter(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions, Frame& frame)
      : function_(function), resumptions_(resumptions), frame_(frame), builder_(function.getContext()) {}

  void cut() {
    const Crossings crossings = find_crossings(function_, resumptions_);
    const llvm::DominatorTree dominators(function_);
    const llvm::LoopInfo loops(dominators);
    for (const auto& [value, crossed] : crossings) {
      if (!is_recomputed(value)) save(value, crossed, loops, dominators);
    }
    const std::vector<BasicBlock*> ways_in = dispatch();

    // Recomputing follows operands, so none may be rewritten before all is restored.
    std::vector<std::vector<Value*>> restored;
    for (const auto& [value, crossed] : crossings) {
      restored.emplace_back();
      for (const unsigned index : crossed) {
        builder_.SetInsertPoint(ways_in[index]->getTerminator());
        restored.back().push_back(is_recomputed(value)
                                      ? recompute(builder_, value)
                                      : load_value(builder_, value->getType(), address(value)));
      }
    }
    auto copies = restored.begin();
    for (const auto& [value, crossed] : crossings) {
      llvm::SSAUpdater updater;
      updater.Initialize(value->getType(), "");
      updater.AddAvailableValue(value->getParent(), value);
      for (const auto [index, copy] : llvm::zip(crossed, *copies++))
        updater.AddAvailableValue(ways_in[index], copy);
      for (llvm::Use& use : llvm::make_early_inc_range(value->uses())) {
        if (block_of_use(use) != value->getParent()) updater.RewriteUse(use);
      }
      updater.UpdateDebugValues(value);
    }
  }

 private:
  Value* address(Instruction* value) {
    return frame_.address(builder_, value, function_.getArg(own_frame),
                          frame_.columns() > 1 ? function_.getArg(frame_column) : nullptr);
  }

  /// Once, where it is made; but at each stop if it is made in a loop that may go round without stopping.
  void save(Instruction* value, llvm::ArrayRef<unsigned> crossed, const llvm::LoopInfo& loops,
            const llvm::DominatorTree& dominators) {
    const llvm::Loop* loop = loops.getLoopFor(value->getParent());
    const auto is_in_each_round = [&](const BasicBlock* stop) {
      return loop->contains(stop) && (loops.getLoopFor(stop) != loop || loop->getLoopLatch() == nullptr ||
                                      dominators.dominates(stop, loop->getLoopLatch()));
    };
    llvm::SmallVector<Instruction*> points;
    bool stops_in_loop = loop == nullptr;
    for (const unsigned index : crossed) {
      if (!resumptions_[index].is_stop) continue;
      points.push_back(resumptions_[index].block->getSinglePredecessor()->getTerminator());
      stops_in_loop = stops_in_loop || is_in_each_round(points.back()->getParent());
    }
    if (stops_in_loop && !points.empty()) points = {&**value->getInsertionPointAfterDef()};
    for (Instruction* point : points) {
      builder_.SetInsertPoint(point);
      store_value(builder_, value, address(value));
    }
  }

  /// Returns at the stops, and branches on `start_place`. Gives the new block before each resumption.
  std::vector<BasicBlock*> dispatch() {
    BasicBlock* start = &function_.getEntryBlock();
    const auto add_block = [&](BasicBlock* before) {
      builder_.SetInsertPoint(BasicBlock::Create(function_.getContext(), "", &function_, before));
      builder_.SetCurrentDebugLocation({});
      return builder_.GetInsertBlock();
    };
    BasicBlock* stay = add_block(nullptr);
    builder_.CreateRet(function_.getArg(start_place));
    add_block(start);
    llvm::SwitchInst* choice = builder_.CreateSwitch(function_.getArg(start_place), stay);
    choice->addCase(builder_.getInt32(0), start);
    for (Instruction& instruction : llvm::make_early_inc_range(*start)) {
      if (llvm::isa<llvm::AllocaInst>(instruction)) instruction.moveBefore(choice);
    }

    std::vector<BasicBlock*> ways_in;
    for (const auto& [block, place, is_stop] : resumptions_) {
      if (is_stop) {
        Instruction* branch = block->getSinglePredecessor()->getTerminator();
        builder_.SetInsertPoint(branch);
        builder_.CreateRet(builder_.getInt32(place));
        branch->eraseFromParent();
      }
      ways_in.push_back(add_block(block));
      builder_.CreateBr(block);
      choice->addCase(builder_.getInt32(place), ways_in.back());
    }
    return ways_in;
  }

  llvm::Function& function_;
  llvm::ArrayRef<Resumption> resumptions_;
  Frame& frame_;
  llvm::IRBuilder<> builder_;
};

}  // namespace

llvm::Type* stored_type(llvm::Type* type) {
  if (!type->isIntOrIntVectorTy()) return type;
  return type->getWithNewBitWidth(std::max<unsigned>(8, llvm::PowerOf2Ceil(type->getScalarSizeInBits())));
}

void store_value(llvm::IRBuilder<>& builder, Value* value, Value* address) {
  builder.CreateAlignedStore(builder.CreateZExt(value, stored_type(value->getType())), address,
                             llvm::Align(1));
}

Value* load_value(llvm::IRBuilder<>& builder, llvm::Type* type, Value* address) {
  return builder.CreateTrunc(builder.CreateAlignedLoad(stored_type(type), address, llvm::Align(1)), type);
}

Value* Frame::address(llvm::IRBuilder<>& builder, Instruction* value, Value* group, Value* column) {
  llvm::Type* type = stored_type(value->getType());
  const auto [slot, is_new] = offsets_.insert({value, 0});
  if (is_new) {
    const std::uint64_t size = value->getDataLayout().getTypeAllocSize(type);
    const std::uint64_t alignment =
        std::clamp<std::uint64_t>(llvm::PowerOf2Ceil(size), 1, max_slot_alignment);
    slot->second = llvm::alignTo(end_, alignment);
    end_ = slot->second + size;
    alignment_ = std::max(alignment_, alignment);
  }
  Value* first = builder.CreateConstGEP1_64(builder.getInt8Ty(), group, slot->second * columns_);
  return column != nullptr ? builder.CreateGEP(type, first, builder.CreateZExt(column, builder.getInt64Ty()))
                           : first;
}

SavedValues find_saved_values(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions) {
  SavedValues saved;
  for (const auto& [value, crossed] : find_crossings(function, resumptions)) {
    if (is_recomputed(value)) continue;
    for (const unsigned index : crossed) saved[resumptions[index].block].push_back(value);
  }
  return saved;
}

void make_resumable(llvm::Function& function, llvm::ArrayRef<Resumption> resumptions, Frame& frame) {
  Cutter(function, resumptions, frame).cut();
}

}  // namespace hone::backend::cpu
