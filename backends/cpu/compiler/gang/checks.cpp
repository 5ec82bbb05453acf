// Scalar tests of what holds for all the lanes of a gang, from its first and its last.
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/compiler/gang/lanes.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

/// From the first lane to the last.
llvm::APInt span_of(const Value* index, const Lanes& lanes) {
  return {index->getType()->getIntegerBitWidth(),
          static_cast<std::uint64_t>(lanes.shapes.of(index).stride * (lanes.builder.width - 1)), true};
}

/// Whether all the lanes stay between `least` and `greatest`, given that the first is.
Value* stays_within(Value* first, const llvm::APInt& span, const llvm::APInt& least,
                    const llvm::APInt& greatest, GangBuilder& builder) {
  const bool is_signed = least.isNegative();
  using Predicate = llvm::CmpInst::Predicate;
  return span.isNegative() ? builder.CreateICmp(is_signed ? Predicate::ICMP_SGE : Predicate::ICMP_UGE, first,
                                                builder.getInt(least - span))
                           : builder.CreateICmp(is_signed ? Predicate::ICMP_SLE : Predicate::ICMP_ULE, first,
                                                builder.getInt(greatest - span));
}

Value* does_not_wrap(Value* index, Value* first, bool is_signed, Lanes& lanes) {
  using llvm::APInt;
  const unsigned bits = index->getType()->getIntegerBitWidth();
  if (lanes.shapes.differing_bits(lanes.shapes.of(index)).value_or(64) < bits) return lanes.builder.getTrue();
  return stays_within(first, span_of(index, lanes),
                      is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits),
                      is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits), lanes.builder);
}

Value* shares_quotient(Instruction& division, Value* first, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  Value *index = division.getOperand(0), *divisor = lanes.get(division.getOperand(1));
  const bool is_signed =
      division.getOpcode() == Instruction::SDiv || division.getOpcode() == Instruction::SRem;
  Value* rest = is_signed ? builder.CreateSRem(first, divisor) : builder.CreateURem(first, divisor);
  Value* holds = builder.CreateAnd(
      builder.CreateICmpUGT(builder.CreateSub(divisor, rest), builder.getInt(span_of(index, lanes))),
      does_not_wrap(index, first, is_signed, lanes));
  return is_signed ? builder.CreateAnd(holds, builder.CreateIsNotNeg(builder.CreateOr(first, divisor)))
                   : holds;
}

/// `index` has a stride, and `bound` has none.
Value* surely_holds(llvm::CmpInst::Predicate holds, Value* index, Value* bound, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  if (holds == llvm::CmpInst::ICMP_EQ) return builder.getFalse();
  const llvm::APInt span = span_of(index, lanes);
  Value *first = lanes.get(index), *least = first, *greatest = builder.CreateAdd(first, builder.getInt(span));
  if (span.isNegative()) std::swap(least, greatest);
  if (holds == llvm::CmpInst::ICMP_NE)
    return builder.CreateICmpUGT(builder.CreateSub(lanes.get(bound), least), builder.getInt(span.abs()));
  const bool is_upper_bound = llvm::ICmpInst::isLT(holds) || llvm::ICmpInst::isLE(holds);
  Value* nearest = builder.CreateICmp(holds, is_upper_bound ? greatest : least, lanes.get(bound));
  return builder.CreateAnd(nearest, does_not_wrap(index, first, llvm::CmpInst::isSigned(holds), lanes));
}

}  // namespace

Value* emit_guard(Instruction& instruction, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  Value *index = instruction.getOperand(0), *first = lanes.get(index);
  Value* holds = nullptr;
  if (instruction.isIntDivRem()) {
    holds = shares_quotient(instruction, first, lanes);
  } else if (instruction.getOpcode() == Instruction::And) {
    const llvm::APInt& kept = llvm::cast<llvm::ConstantInt>(instruction.getOperand(1))->getValue();
    holds = stays_within(builder.CreateAnd(first, kept), span_of(index, lanes),
                         llvm::APInt::getZero(kept.getBitWidth()), kept, builder);
  } else {
    const bool is_signed = instruction.getOpcode() == Instruction::SExt ||
                           instruction.getOpcode() == Instruction::AShr ||
                           (instruction.getOpcode() == Instruction::ZExt && instruction.hasNonNeg());
    holds = does_not_wrap(index, first, is_signed, lanes);
  }
  // The thread may never have used the value, and so it may be poison.
  return builder.CreateFreeze(holds);
}

bool is_bounds_check(Value* condition, const Shapes& shapes) {
  if (shapes.of(condition).is_uniform()) return true;
  if (!has_few_terms(condition)) return false;
  Value *left = nullptr, *right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) return is_bounds_check(left, shapes);
  if (match(condition, m_LogicalOp(m_Value(left), m_Value(right))))
    return is_bounds_check(left, shapes) && is_bounds_check(right, shapes);
  const auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (compare == nullptr || !compare->getOperand(0)->getType()->isIntegerTy()) return false;
  const Shape one = shapes.of(compare->getOperand(0)), other = shapes.of(compare->getOperand(1));
  return !one.varies && !other.varies && (one.stride == 0) != (other.stride == 0);
}

Value* emit_surely(Value* condition, bool outcome, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  if (lanes.shapes.of(condition).is_uniform()) {
    Value* common = builder.CreateFreeze(lanes.get(condition));
    return outcome ? common : builder.CreateNot(common);
  }
  Value *left = nullptr, *right = nullptr;
  if (match(condition, m_Not(m_Value(left)))) return emit_surely(left, !outcome, lanes);
  if (match(condition, m_LogicalOp(m_Value(left), m_Value(right)))) {
    Value *one = emit_surely(left, outcome, lanes), *other = emit_surely(right, outcome, lanes);
    return match(condition, m_LogicalAnd()) == outcome ? builder.CreateAnd(one, other)
                                                       : builder.CreateOr(one, other);
  }
  auto* compare = llvm::cast<llvm::ICmpInst>(condition);
  const llvm::CmpInst::Predicate holds = outcome ? compare->getPredicate() : compare->getInversePredicate();
  left = compare->getOperand(0);
  right = compare->getOperand(1);
  return builder.CreateFreeze(
      lanes.shapes.of(left).stride != 0
          ? surely_holds(holds, left, right, lanes)
          : surely_holds(llvm::CmpInst::getSwappedPredicate(holds), right, left, lanes));
}

}  // namespace hone::backend::cpu
