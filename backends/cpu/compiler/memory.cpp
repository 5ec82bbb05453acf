#include "backends/cpu/compiler/memory.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/options.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr llvm::StringLiteral private_mark = "hone.private";

const Value* address_of(const Instruction& access) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access)) return access.getOperand(0);
  return llvm::getLoadStorePointerOperand(&access);
}

bool points_into(const Value* address, std::initializer_list<ThreadParameter> parameters) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(address, objects, nullptr, /*MaxLookup=*/0);
  return llvm::all_of(objects, [&](const Value* object) {
    const auto* argument = llvm::dyn_cast<llvm::Argument>(object);
    return argument != nullptr && llvm::is_contained(parameters, argument->getArgNo());
  });
}

/// A relaxed update that changes nothing is as good as a load.
bool seldom_changes(const llvm::AtomicRMWInst& update) {
  using Update = llvm::AtomicRMWInst;
  return update.getOrdering() == llvm::AtomicOrdering::Monotonic && !update.isVolatile() &&
         llvm::is_contained({Update::Max, Update::Min, Update::UMax, Update::UMin}, update.getOperation());
}

void skip_unless_it_changes(llvm::AtomicRMWInst& update) {
  llvm::IRBuilder<> builder(&update);
  llvm::LoadInst* seen =
      builder.CreateAlignedLoad(update.getType(), update.getPointerOperand(), update.getAlign());
  seen->setAtomic(update.getOrdering());
  // A thread may pass what it never set, and a branch on that could lead anywhere.
  Value* wanted = llvm::buildAtomicRMWValue(update.getOperation(), builder, seen,
                                            builder.CreateFreeze(update.getValOperand()));
  Instruction* if_changed =
      llvm::SplitBlockAndInsertIfThen(builder.CreateICmpNE(wanted, seen), &update, false);
  builder.SetInsertPoint(&update);
  llvm::PHINode* found = builder.CreatePHI(update.getType(), 2);
  update.replaceAllUsesWith(found);
  update.moveBefore(if_changed);
  found->addIncoming(seen, seen->getParent());
  found->addIncoming(&update, update.getParent());
}

}  // namespace

void mark_accesses(llvm::Function& thread) {
  llvm::MDNode* yes = llvm::MDNode::get(thread.getContext(), {});
  const auto indexes_shared = [](const llvm::User* user) {
    return llvm::isa<llvm::GetElementPtrInst>(user) && points_into(user, {shared_memory});
  };
  for (Instruction& instruction : llvm::instructions(thread)) {
    if (const Value* address = address_of(instruction)) {
      if (points_into(address, {shared_memory}) ||
          (instruction.isAtomic() && points_into(address, {block_state})))
        instruction.setMetadata(private_mark, yes);
      if (llvm::isa<llvm::LoadInst>(instruction) && points_into(address, {launch_arguments}))
        instruction.setMetadata(llvm::LLVMContext::MD_invariant_load, yes);
    } else if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(instruction) &&
               instruction.getOperand(0)->getType()->isIntegerTy(32) &&
               llvm::all_of(instruction.users(), indexes_shared)) {
      instruction.setMetadata(private_mark, yes);
    }
  }
}

bool is_private(const Instruction& instruction) { return instruction.hasMetadata(private_mark); }

void cheapen_atomics(llvm::Function& function) {
  llvm::SmallVector<Instruction*> atomics;
  for (Instruction& instruction : llvm::instructions(function)) {
    if (instruction.isAtomic()) atomics.push_back(&instruction);
  }
  for (Instruction* atomic : atomics) {
    if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(atomic)) {
      if (is_private(*update)) {
        llvm::lowerAtomicRMWInst(update);
      } else if (seldom_changes(*update)) {
        skip_unless_it_changes(*update);
      }
    } else if (llvm::isa<llvm::AtomicCmpXchgInst>(atomic) && is_private(*atomic)) {
      llvm::lowerAtomicCmpXchgInst(llvm::cast<llvm::AtomicCmpXchgInst>(atomic));
    }
  }
}

std::uint32_t move_locals(llvm::Function& thread) {
  std::uint64_t end = 0;
  llvm::Align alignment;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(thread))) {
    if (instruction.isLifetimeStartOrEnd())
      instruction.eraseFromParent();
    else if (auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      if (!local->isStaticAlloca() || local->getAlign() > max_alignment) {
        throw Refusal(
            "error: in a kernel whose threads wait for each other, a local variable must have a "
            "constant size and be aligned to at most " +
            std::to_string(max_alignment) + " bytes\n");
      }
      const std::uint64_t offset = llvm::alignTo(end, local->getAlign());
      end = offset + *local->getAllocationSize(thread.getDataLayout());
      alignment = std::max(alignment, local->getAlign());
      llvm::IRBuilder<> builder(local);
      local->replaceAllUsesWith(
          builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), thread.getArg(local_memory), offset));
      local->eraseFromParent();
    }
  }
  return llvm::alignTo(end, alignment);
}

}  // namespace hone::backend::cpu
