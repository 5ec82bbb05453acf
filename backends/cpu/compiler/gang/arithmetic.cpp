// The instructions of a gang that touch no memory.
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "backends/cpu/compiler/gang/atomics.h"
#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/gang/lane_loop.h"
#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

bool is_access(const Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::MemIntrinsic>(instruction);
}

bool has_vector_form(const llvm::CallInst& call, const Shapes& shapes) {
  using namespace llvm::Intrinsic;
  const ID id = call.getIntrinsicID();
  // These would become one call of the math library for each lane, written out.
  if (llvm::is_contained<std::initializer_list<ID>>(
          {sin, cos, tan, exp, exp2, exp10, log, log2, log10, pow, powi, lrint, llrint}, id))
    return false;
  if (!llvm::isTriviallyVectorizable(id) && !llvm::isa<llvm::WithOverflowInst>(call)) return false;
  return llvm::all_of(call.args(), [&](const llvm::Use& argument) {
    return !llvm::isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo()) ||
           shapes.of(argument).is_uniform();
  });
}

/// Of a value that does not vary freely. The first lane may be idle, so its result may promise nothing.
Value* emit_first(Instruction& instruction, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  const Shape shape = lanes.shapes.of(&instruction);
  if (shape.known == 64) return llvm::ConstantInt::get(instruction.getType(), shape.low);
  const auto operand = [&](unsigned index) { return lanes.get(instruction.getOperand(index)); };
  const bool is_common = llvm::all_of(instruction.operand_values(),
                                      [&](Value* input) { return lanes.shapes.of(input).is_uniform(); });
  if (!is_common) {
    const auto* bits = llvm::dyn_cast<llvm::PossiblyDisjointInst>(&instruction);
    if (bits != nullptr && bits->isDisjoint()) return builder.CreateAdd(operand(0), operand(1));
    // An idle first lane may be below zero where the others are not.
    if (llvm::isa<llvm::ZExtInst>(instruction) && (instruction.hasNonNeg() || is_private(instruction)))
      return builder.CreateSExt(operand(0), instruction.getType());
  }
  llvm::SmallVector<Value*> operands;
  for (Value* input : instruction.operand_values()) operands.push_back(lanes.get(input));
  Instruction* copy = builder.copy(instruction, operands);
  if (!is_common) copy->dropPoisonGeneratingAnnotations();
  return copy;
}

/// No vector unit divides integers, but a double holds the quotient of two of 32 bits well enough to
/// truncate.
Value* emit_division(Instruction& division, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  const auto opcode = static_cast<Instruction::BinaryOps>(division.getOpcode());
  Value *left = lanes.vector(division.getOperand(0)), *right = lanes.vector(division.getOperand(1));
  if (llvm::isSafeToSpeculativelyExecute(&division)) return builder.CreateBinOp(opcode, left, right);
  llvm::Type* type = left->getType();
  if (type->getScalarSizeInBits() > 32) {
    if (mask != nullptr) right = builder.CreateSelect(mask, right, llvm::ConstantInt::get(type, 1));
    return builder.CreateBinOp(opcode, left, right);
  }
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  const auto real = [&](Value* value) {
    return builder.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, value,
                              builder.widen(builder.getDoubleTy()));
  };
  Value* quotient =
      builder.CreateFreeze(builder.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                              builder.CreateFDiv(real(left), real(right)), type));
  return opcode == Instruction::SDiv || opcode == Instruction::UDiv
             ? quotient
             : builder.CreateSub(left, builder.CreateMul(quotient, right));
}

Value* emit_intrinsic(llvm::CallInst& call, Lanes& lanes) {
  const llvm::Intrinsic::ID id = call.getIntrinsicID();
  llvm::SmallVector<Value*> arguments;
  for (const llvm::Use& argument : call.args()) {
    arguments.push_back(llvm::isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo())
                            ? lanes.get(argument)
                            : lanes.vector(argument));
  }
  return lanes.builder.CreateIntrinsic(lanes.type_of(&call), id, arguments);
}

Value* emit_vector(Instruction& instruction, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  const auto vector = [&](unsigned index) { return lanes.vector(instruction.getOperand(index)); };
  const auto scalar_or_vector = [&](Value* value) {
    return lanes.shapes.of(value).is_uniform() ? lanes.get(value) : lanes.vector(value);
  };
  if (instruction.isIntDivRem()) return emit_division(instruction, lanes, mask);
  if (auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
    Value* left = vector(0);
    return builder.CreateBinOp(binary->getOpcode(), left, vector(1));
  }
  if (auto* compare = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    Value* left = vector(0);
    return builder.CreateCmp(compare->getPredicate(), left, vector(1));
  }
  if (auto* cast = llvm::dyn_cast<llvm::CastInst>(&instruction)) {
    // The signed conversion is one instruction.
    const bool may_be_signed = llvm::isa<llvm::UIToFPInst>(cast) && cast->hasNonNeg();
    return builder.CreateCast(may_be_signed ? Instruction::SIToFP : cast->getOpcode(), vector(0),
                              lanes.type_of(cast));
  }
  if (auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
    llvm::SmallVector<Value*> indices;
    for (Value* index : address->indices()) indices.push_back(scalar_or_vector(index));
    Value* result = builder.CreateGEP(address->getSourceElementType(),
                                      scalar_or_vector(address->getPointerOperand()), indices);
    return result->getType()->isVectorTy() ? result : builder.CreateVectorSplat(builder.width, result);
  }
  if (auto* field = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    return builder.CreateExtractValue(vector(0), field->getIndices());
  if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) return emit_intrinsic(*call, lanes);
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    Value *condition = scalar_or_vector(instruction.getOperand(0)), *chosen = vector(1);
    return builder.CreateSelect(condition, chosen, vector(2));
  }
  return llvm::isa<llvm::FreezeInst>(instruction) ? builder.CreateFreeze(vector(0))
                                                  : builder.CreateFNeg(vector(0));
}

Value* emit_shuffle(llvm::CallInst& call, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  Value *value = call.getArgOperand(1), *source = call.getArgOperand(2);
  if (lanes.shapes.of(value).is_uniform())
    return lanes.shapes.of(&call).varies ? lanes.vector(value) : lanes.get(value);
  Value* values = lanes.vector(value);
  if (!lanes.shapes.of(&call).varies)
    return builder.CreateExtractElement(values, builder.CreateAnd(lanes.get(source), warp_size - 1));
  Value* sources = builder.CreateAnd(lanes.vector(source), warp_size - 1);
  if (llvm::isa<llvm::ConstantDataVector, llvm::ConstantAggregateZero>(sources))
    return builder.CreateShuffleVector(values, llvm::PoisonValue::get(values->getType()), sources);

  store_value(builder, values, builder.scratch(0));
  store_value(builder, sources, builder.scratch(1));
  llvm::Type* word = builder.getInt32Ty();
  const auto at = [&](unsigned array, Value* index) {
    return builder.CreateGEP(word, builder.scratch(array), index);
  };
  builder.for_each_chunk([&](Value* first) {
    Value* taken = llvm::PoisonValue::get(llvm::FixedVectorType::get(word, chunk_lanes));
    for (unsigned i = 0; i < chunk_lanes; ++i) {
      Value* from = builder.CreateLoad(word, at(1, builder.CreateAdd(first, builder.getInt64(i))));
      taken = builder.CreateInsertElement(taken, builder.CreateLoad(word, at(0, from)), i);
    }
    store_value(builder, taken, at(1, first));
  });
  return load_value(builder, values->getType(), builder.scratch(1));
}

}  // namespace

bool is_lanewise(Instruction& instruction, const Shapes& shapes) {
  if (is_hint(instruction) || wait_of(instruction) != Wait::nothing ||
      llvm::isa<llvm::FenceInst>(instruction))
    return false;
  if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) return is_scattered(instruction, shapes);
  if (is_adjacent_copy(instruction, shapes) || is_common_update(instruction, shapes)) return false;
  if (!shapes.of(&instruction).varies || instruction.isTerminator()) return false;
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) return !has_vector_form(*call, shapes);
  return instruction.isAtomic() || instruction.getOpcode() == Instruction::FRem;
}

void emit(Instruction& instruction, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  builder.SetCurrentDebugLocation(instruction.getDebugLoc());
  if (is_hint(instruction)) return;
  if (llvm::isa<llvm::FenceInst>(instruction)) {
    builder.Insert(instruction.clone());
  } else if (!lanes.shapes.of(&instruction).varies) {
    lanes.set(&instruction, emit_first(instruction, lanes));
  } else if (is_access(instruction)) {
    lanes.set(&instruction, emit_access(instruction, lanes, mask));
  } else if (is_lanewise(instruction, lanes.shapes)) {
    lanes.set(&instruction, LaneLoop(instruction, lanes).run(mask));
  } else {
    const llvm::IRBuilderBase::FastMathFlagGuard restore(builder);
    if (llvm::isa<llvm::FPMathOperator>(instruction))
      builder.setFastMathFlags(instruction.getFastMathFlags());
    Value* result = emit_vector(instruction, lanes, mask);
    // A shuffle is quick only if its sources are seen to be constant.
    if (auto* made = llvm::dyn_cast<Instruction>(result)) {
      if (Value* folded = llvm::ConstantFoldInstruction(made, instruction.getDataLayout())) result = folded;
    }
    lanes.set(&instruction, result);
  }
}

void emit_warp_operation(llvm::CallInst& call, Lanes& lanes) {
  GangBuilder& builder = lanes.builder;
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  if (call.use_empty()) return;
  if (wait_of(call) == Wait::shuffle) return lanes.set(&call, emit_shuffle(call, lanes));
  if (wait_of(call) == Wait::active_mask) return lanes.set(&call, builder.getInt32(~0U));
  Value* mask = call.getArgOperand(0);
  Value* votes =
      builder.bits_of(builder.CreateIsNotNull(builder.CreateFreeze(lanes.vector(call.getArgOperand(1)))));
  lanes.set(&call,
            lanes.shapes.of(&call).varies
                ? builder.CreateAnd(builder.CreateVectorSplat(builder.width, votes), lanes.vector(mask))
                : builder.CreateAnd(votes, lanes.get(mask)));
}

}  // namespace hone::backend::cpu
