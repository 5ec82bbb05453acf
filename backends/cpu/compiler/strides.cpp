#include "backends/cpu/compiler/strides.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>

#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

bool is_index_type(const llvm::Type* type) {
  return type->isIntegerTy(32) || type->isIntegerTy(64) || type->isPointerTy();
}

/// What a multiplication or left shift by a small constant multiplies by.
std::optional<std::int64_t> factor_of(const llvm::Instruction& instruction) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  if (constant == nullptr || !constant->getValue().isSignedIntN(24)) return std::nullopt;
  const std::int64_t value = constant->getSExtValue();
  if (instruction.getOpcode() == llvm::Instruction::Mul) return value;
  return value >= 0 && value < 24 ? std::optional(std::int64_t{1} << value) : std::nullopt;
}

}  // namespace

Strides::Strides(const llvm::Function& thread) : thread_(thread) {
  for (const llvm::Argument& parameter : thread.args()) {
    strides_[&parameter] = parameter.getArgNo() == thread_index ? 1 : 0;
  }
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&thread)) {
    for (const llvm::Instruction& instruction : *block) {
      const std::optional<std::int64_t> stride = derive(instruction);
      if (stride && std::abs(*stride) <= largest) strides_[&instruction] = *stride;
    }
  }
}

std::optional<std::int64_t> Strides::of(const llvm::Value* value) const {
  if (llvm::isa<llvm::Constant>(value)) return 0;
  const auto found = strides_.find(value);
  return found != strides_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::int64_t> Strides::derive(const llvm::Instruction& instruction) const {
  if (llvm::isa<llvm::PHINode>(instruction) || !llvm::isSafeToSpeculativelyExecute(&instruction))
    return std::nullopt;
  // Any memory but the launch's arguments may be written by an earlier thread.
  if (instruction.mayReadOrWriteMemory() &&
      !(llvm::isa<llvm::LoadInst>(instruction) &&
        llvm::getUnderlyingObject(instruction.getOperand(0)) == thread_.getArg(launch_arguments))) {
    return std::nullopt;
  }
  llvm::SmallVector<std::int64_t> operands;
  for (const llvm::Value* operand : instruction.operand_values()) {
    const std::optional<std::int64_t> stride = of(operand);
    if (!stride) return std::nullopt;
    operands.push_back(*stride);
  }
  if (llvm::all_of(operands, [](std::int64_t stride) { return stride == 0; })) return 0;
  if (!is_index_type(instruction.getType())) return std::nullopt;

  switch (instruction.getOpcode()) {
    case llvm::Instruction::Or:
      if (!llvm::cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint()) return std::nullopt;
      [[fallthrough]];
    case llvm::Instruction::Add: return operands[0] + operands[1];
    case llvm::Instruction::Sub: return operands[0] - operands[1];
    case llvm::Instruction::Mul:
    case llvm::Instruction::Shl: {
      const std::optional<std::int64_t> factor = factor_of(instruction);
      return factor ? std::optional(operands[0] * *factor) : std::nullopt;
    }
    case llvm::Instruction::Trunc:
    case llvm::Instruction::SExt:
    case llvm::Instruction::ZExt: return operands[0];
    case llvm::Instruction::GetElementPtr: {
      std::int64_t stride = operands[0];
      auto type = llvm::gep_type_begin(instruction);
      for (std::size_t i = 1; i < operands.size(); ++i, ++type) {
        if (operands[i] == 0) continue;
        const std::uint64_t bytes = type.getSequentialElementStride(thread_.getDataLayout());
        if (bytes > largest) return std::nullopt;
        stride += operands[i] * static_cast<std::int64_t>(bytes);
      }
      return stride;
    }
    default: return std::nullopt;
  }
}

}  // namespace hone::backend::cpu
