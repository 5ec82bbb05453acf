// Scalar tests of what holds for all the lanes of a gang, from its first and its last.
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/compiler/gang/lanes.h"
#include "backends/cpu/compiler/thread_function.h"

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

/// Whether it is the same all along a row of the grid, and so is computed once for the row.
bool is_fixed_in_row(const Value* value, unsigned steps = 6) {
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(value))
    return !llvm::is_contained<unsigned>({thread_index, block_index, thread_rank}, parameter->getArgNo());
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr) return true;
  const bool is_pure = instruction->hasMetadata(llvm::LLVMContext::MD_invariant_load) ||
                       llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst,
                                 llvm::ICmpInst, llvm::SelectInst>(instruction);
  return steps != 0 && is_pure && llvm::all_of(instruction->operand_values(), [&](const Value* operand) {
           return is_fixed_in_row(operand, steps - 1);
         });
}

/// The terms of a condition that must all hold, by how they are tested.
struct Conjunction {
  void add(Value* condition, bool outcome) {
    const bool is_uniform = shapes.of(condition).is_uniform();
    if (is_uniform && is_fixed_in_row(condition)) return fixed.push_back({condition, outcome});
    Value *left = nullptr, *right = nullptr;
    if (!is_uniform && match(condition, m_Not(m_Value(left)))) return add(left, !outcome);
    if (!is_uniform && (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                                : match(condition, m_LogicalOr(m_Value(left), m_Value(right))))) {
      add(left, outcome);
      add(right, outcome);
    } else if (is_uniform || !add_bound(condition, outcome)) {
      others.emplace_back(condition, outcome);
    }
  }

  bool add_bound(Value* condition, bool outcome) {
    llvm::ICmpInst::Predicate holds{};
    Value *left = nullptr, *right = nullptr;
    if (!match(condition, m_ICmp(holds, m_Value(left), m_Value(right)))) return false;
    if (!outcome) holds = llvm::ICmpInst::getInversePredicate(holds);
    if (shapes.of(left).stride == 0) {
      std::swap(left, right);
      holds = llvm::ICmpInst::getSwappedPredicate(holds);
    }
    if (llvm::ICmpInst::isEquality(holds) || shapes.of(left).stride < 0 || !is_fixed_in_row(right) ||
        (index != nullptr && (index != left || is_signed != llvm::ICmpInst::isSigned(holds))))
      return false;
    index = left;
    is_signed = llvm::ICmpInst::isSigned(holds);
    bounds.emplace_back(holds, right);
    return true;
  }

  const Shapes& shapes;
  /// Each with the outcome that it must have.
  llvm::SmallVector<std::pair<Value*, bool>> fixed, others;
  /// Counts up from lane to lane, and is the left side of all of `bounds`.
  Value* index = nullptr;
  bool is_signed = false;
  llvm::SmallVector<std::pair<llvm::ICmpInst::Predicate, Value*>> bounds;
};

/// The fixed terms and the bounds leave a range for the first lane's index, which takes one comparison.
Value* is_in_range(const Conjunction& terms, Lanes& lanes) {
  using llvm::APInt;
  using llvm::ICmpInst;
  GangBuilder& builder = lanes.builder;
  llvm::Type* type = terms.index->getType();
  const unsigned bits = type->getIntegerBitWidth();
  // A term that an earlier one guards may be poison.
  const auto widen = [&](Value* value) {
    return builder.CreateIntCast(builder.CreateFreeze(value), type->getExtendedType(), terms.is_signed);
  };
  const auto extreme = [&](const APInt& number) {
    return builder.getInt(terms.is_signed ? number.sext(2 * bits) : number.zext(2 * bits));
  };
  // For any lane, so that none wraps.
  Value* least = extreme(terms.is_signed ? APInt::getSignedMinValue(bits) : APInt::getZero(bits));
  Value* most = extreme(terms.is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  for (const auto& [holds, bound] : terms.bounds) {
    const bool is_upper = ICmpInst::isLT(holds) || ICmpInst::isLE(holds);
    const int inward = ICmpInst::isLT(holds) ? -1 : ICmpInst::isGT(holds) ? 1 : 0;
    Value* limit =
        builder.CreateAdd(widen(lanes.get(bound)), llvm::ConstantInt::getSigned(least->getType(), inward));
    Value*& end = is_upper ? most : least;
    end = builder.CreateBinaryIntrinsic(is_upper ? llvm::Intrinsic::smin : llvm::Intrinsic::smax, end, limit);
  }
  Value* starts = builder.CreateSub(builder.CreateSub(most, least),
                                    builder.getInt(span_of(terms.index, lanes).zext(2 * bits) - 1));
  Value* is_open = builder.CreateIsNotNeg(starts);
  for (const auto& [condition, outcome] : terms.fixed)
    is_open = builder.CreateAnd(is_open, emit_surely(condition, outcome, lanes));
  return builder.CreateICmpULT(
      builder.CreateSub(builder.CreateFreeze(lanes.get(terms.index)), builder.CreateTrunc(least, type)),
      builder.CreateSelect(is_open, builder.CreateTrunc(starts, type), builder.getIntN(bits, 0)));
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

Value* emit_surely_by_range(Value* condition, bool outcome, Lanes& lanes) {
  Conjunction terms{lanes.shapes};
  terms.add(condition, outcome);
  if (terms.index == nullptr || terms.bounds.size() + terms.fixed.size() < 2)
    return emit_surely(condition, outcome, lanes);
  Value* holds = is_in_range(terms, lanes);
  for (const auto& [other, wanted] : terms.others)
    holds = lanes.builder.CreateAnd(holds, emit_surely(other, wanted, lanes));
  return holds;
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
