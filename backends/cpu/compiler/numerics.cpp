// Makes arithmetic give the GPU's results, and the same in a thread as in a gang.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

/// PTX converts to 32 or 64 bits, and truncates from there. NaN gives zero from a float to 32 bits, and
/// otherwise the top bit alone. Unlike LLVM's saturating casts, this vectorizes.
llvm::Value* saturate(llvm::IntrinsicInst& cast, bool is_signed) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* value = cast.getArgOperand(0);
  const unsigned bits = std::max(32U, cast.getType()->getIntegerBitWidth());
  llvm::Type* wide = builder.getIntNTy(bits);
  const auto real = [&](double number) { return llvm::ConstantFP::get(value->getType(), number); };
  const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? bits - 1 : bits));
  llvm::Value* zero = builder.getIntN(bits, 0);
  llvm::Value* top_bit = builder.getInt(llvm::APInt::getSignMask(bits));
  llvm::Value* largest =
      builder.getInt(is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits));

  llvm::Value* result = is_signed ? builder.CreateFPToSI(value, wide) : builder.CreateFPToUI(value, wide);
  result = builder.CreateSelect(builder.CreateFCmpOGE(value, real(limit)), largest, result);
  result = builder.CreateSelect(builder.CreateFCmpOLT(value, real(is_signed ? -limit : 0)),
                                is_signed ? top_bit : zero, result);
  result = builder.CreateSelect(builder.CreateFCmpUNO(value, value),
                                bits == 32 && value->getType()->isFloatTy() ? zero : top_bit, result);
  return builder.CreateTrunc(result, cast.getType());
}

/// On the GPU, a shift by the width or more moves all the bits out.
void clamp_count(llvm::Instruction& shift) {
  llvm::IRBuilder<> builder(&shift);
  llvm::Value* count = shift.getOperand(1);
  llvm::Value* most = llvm::ConstantInt::get(count->getType(), shift.getType()->getIntegerBitWidth() - 1);
  if (shift.getOpcode() == llvm::Instruction::AShr)
    return shift.setOperand(1, builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, count, most));
  llvm::Value* result = builder.Insert(shift.clone());
  shift.replaceAllUsesWith(builder.CreateSelect(builder.CreateICmpULE(count, most), result,
                                                llvm::Constant::getNullValue(shift.getType())));
  shift.eraseFromParent();
}

void fuse(llvm::Instruction& sum) {
  for (unsigned side = 0; side < 2; ++side) {
    auto* product = llvm::dyn_cast<llvm::Instruction>(sum.getOperand(side));
    if (product == nullptr || product->getOpcode() != llvm::Instruction::FMul ||
        !product->hasAllowContract() || !product->hasOneUse() || product->getParent() != sum.getParent())
      continue;
    llvm::IRBuilder<> builder(&sum);
    llvm::Value *factor = product->getOperand(0), *term = sum.getOperand(1 - side);
    if (sum.getOpcode() == llvm::Instruction::FSub) {
      llvm::Value*& negated = side == 0 ? term : factor;
      negated = builder.CreateFNeg(negated);
    }
    sum.replaceAllUsesWith(builder.CreateIntrinsic(llvm::Intrinsic::fmuladd, {sum.getType()},
                                                   {factor, product->getOperand(1), term}));
    sum.eraseFromParent();
    product->eraseFromParent();
    return;
  }
}

}  // namespace

void match_gpu_arithmetic(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getType()->isDoubleTy()) {
        instruction.setHasAllowReciprocal(false);
      }
      if (instruction.isShift() && instruction.getType()->isIntegerTy() &&
          !llvm::isa<llvm::Constant>(instruction.getOperand(1))) {
        clamp_count(instruction);
        continue;
      }
      auto* cast = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (cast == nullptr) continue;
      const bool is_signed = cast->getIntrinsicID() == llvm::Intrinsic::fptosi_sat;
      if (!is_signed && cast->getIntrinsicID() != llvm::Intrinsic::fptoui_sat) continue;
      if (!cast->getType()->isIntegerTy() || cast->getType()->getIntegerBitWidth() > 64) continue;
      cast->replaceAllUsesWith(saturate(*cast, is_signed));
      cast->eraseFromParent();
    }
  }
}

void defuse_divisions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& division : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (!division.isIntDivRem() || llvm::isSafeToSpeculativelyExecute(&division)) continue;
      llvm::IRBuilder<> builder(&division);
      llvm::Value *dividend = division.getOperand(0), *divisor = builder.CreateFreeze(division.getOperand(1));
      llvm::Value* one = llvm::ConstantInt::get(division.getType(), 1);
      const bool is_signed =
          division.getOpcode() == llvm::Instruction::SDiv || division.getOpcode() == llvm::Instruction::SRem;
      // The least integer over -1 traps too. Its remainder is that of 1, and its quotient is a negation.
      llvm::Value* traps = is_signed ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                                     : builder.CreateIsNull(divisor);
      if (division.getOpcode() == llvm::Instruction::SDiv)
        division.setOperand(0, builder.CreateSelect(traps, builder.CreateNeg(dividend), dividend));
      division.setOperand(1, builder.CreateSelect(traps, one, divisor));
    }
  }
}

void fuse_arithmetic(llvm::Function& thread) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(thread))) {
    const bool is_sum = instruction.getOpcode() == llvm::Instruction::FAdd ||
                        instruction.getOpcode() == llvm::Instruction::FSub;
    if (is_sum && instruction.hasAllowContract() &&
        (instruction.getType()->isFloatTy() || instruction.getType()->isDoubleTy()))
      fuse(instruction);
  }
  for (llvm::Instruction& instruction : llvm::instructions(thread)) {
    if (llvm::isa<llvm::FPMathOperator>(instruction)) instruction.setHasAllowContract(false);
  }
}

}  // namespace hone::backend::cpu
