// Atomic updates that all the lanes of a gang make to one address. They become one update, with the results
// that the lanes would get one after the other.
#include "backends/cpu/compiler/gang/atomics.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::Value;
using Update = llvm::AtomicRMWInst;

/// How the operands of two updates of an integer make that of one.
struct Merge {
  Update::BinOp operation;
  llvm::RecurKind reduction;
  /// Changes nothing.
  llvm::APInt identity;
};

bool can_merge(const Update& update) {
  return update.getType()->isIntegerTy() &&
         llvm::is_contained({Update::Add, Update::Sub, Update::And, Update::Or, Update::Xor, Update::Max,
                             Update::Min, Update::UMax, Update::UMin},
                            update.getOperation());
}

Merge merge_of(const Update& update) {
  using llvm::APInt;
  using Kind = llvm::RecurKind;
  const unsigned bits = update.getType()->getIntegerBitWidth();
  switch (const Update::BinOp operation = update.getOperation()) {
    case Update::And: return Merge{operation, Kind::And, APInt::getAllOnes(bits)};
    case Update::Or: return Merge{operation, Kind::Or, APInt::getZero(bits)};
    case Update::Xor: return Merge{operation, Kind::Xor, APInt::getZero(bits)};
    case Update::Max: return Merge{operation, Kind::SMax, APInt::getSignedMinValue(bits)};
    case Update::Min: return Merge{operation, Kind::SMin, APInt::getSignedMaxValue(bits)};
    case Update::UMax: return Merge{operation, Kind::UMax, APInt::getZero(bits)};
    case Update::UMin: return Merge{operation, Kind::UMin, APInt::getAllOnes(bits)};
    default: return Merge{Update::Add, Kind::Add, APInt::getZero(bits)};
  }
}

Value* active_terms(Update& update, Lanes& lanes, Value* mask) {
  Value* terms = lanes.vector(update.getValOperand());
  if (mask == nullptr) return terms;
  return lanes.builder.CreateSelect(mask, terms,
                                    llvm::ConstantInt::get(terms->getType(), merge_of(update).identity));
}

Value* emit_merged(Update& update, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  Value* address = lanes.get(update.getPointerOperand());
  if (update.use_empty()) {
    builder.copy(update, {address, merge_lanes(update, lanes, mask)});
    return nullptr;
  }
  Value* terms = active_terms(update, lanes, mask);
  Value* identity = llvm::ConstantInt::get(terms->getType(), merge_of(update).identity);
  const auto shift_up = [&](Value* vector, unsigned count) {
    return builder.CreateShuffleVector(identity, vector,
                                       llvm::createSequentialMask(builder.width - count, builder.width, 0));
  };
  // Each lane gets all the terms up to its own.
  for (unsigned count = 1; count < builder.width; count *= 2)
    terms = merge_operands(update, terms, shift_up(terms, count), builder);
  Value* found = builder.copy(update, {address, builder.CreateExtractElement(terms, builder.width - 1)});
  return llvm::buildAtomicRMWValue(update.getOperation(), builder,
                                   builder.CreateVectorSplat(builder.width, found), shift_up(terms, 1));
}

Value* emit_float_sum(Update& update, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  Value* terms = builder.scratch(0);
  Value* results = update.use_empty() ? nullptr : builder.scratch(1);
  Value* bits = builder.bits_of(mask);
  store_value(builder, lanes.vector(update.getValOperand()), terms);
  add_in_order(
      update, lanes.get(update.getPointerOperand()), terms, results,
      [&](TermBody body) { builder.for_each_lane(bits, body); }, builder);
  return results != nullptr ? load_value(builder, builder.widen(update.getType()), results) : nullptr;
}

}  // namespace

bool is_common_update(const llvm::Instruction& instruction, const Shapes& shapes) {
  const auto* update = llvm::dyn_cast<Update>(&instruction);
  return update != nullptr && !update->isVolatile() && shapes.of(update->getPointerOperand()).is_uniform() &&
         (update->getOperation() == Update::FAdd || can_merge(*update));
}

Value* merge_lanes(Update& update, Lanes& lanes, Value* mask) {
  return llvm::createSimpleTargetReduction(lanes.builder, active_terms(update, lanes, mask),
                                           merge_of(update).reduction);
}

Value* merge_operands(const Update& update, Value* first, Value* second, GangBuilder& builder) {
  return llvm::buildAtomicRMWValue(merge_of(update).operation, builder, first, second);
}

void add_in_order(const Update& update, Value* address, Value* terms, Value* results,
                  llvm::function_ref<void(TermBody)> for_each_term, GangBuilder& builder) {
  llvm::Type *type = update.getType(), *word = builder.getIntNTy(type->getScalarSizeInBits());
  Value* sum = builder.add_variable(type);
  const auto add_terms_to = [&](Value* start) {
    builder.CreateStore(start, sum);
    for_each_term([&](Value* index) {
      Value* before = builder.CreateLoad(type, sum);
      if (results != nullptr) builder.CreateStore(before, builder.CreateGEP(type, results, index));
      Value* term = builder.CreateLoad(type, builder.CreateGEP(type, terms, index));
      builder.CreateStore(builder.CreateFAdd(before, term), sum);
    });
    return builder.CreateLoad(type, sum);
  };
  if (is_private(update)) {
    builder.CreateStore(add_terms_to(builder.CreateLoad(type, address)), address);
    return;
  }
  builder.repeat(builder.getTrue(), [&](Value* /*must_try*/) {
    llvm::LoadInst* seen = builder.CreateAlignedLoad(word, address, update.getAlign());
    seen->setAtomic(llvm::AtomicOrdering::Monotonic);
    Value* wanted = builder.CreateBitCast(add_terms_to(builder.CreateBitCast(seen, type)), word);
    Value* swap = builder.CreateAtomicCmpXchg(address, seen, wanted, update.getAlign(), update.getOrdering(),
                                              llvm::AtomicOrdering::Monotonic);
    return builder.CreateNot(builder.CreateExtractValue(swap, 1));
  });
}

Value* emit_common_update(Update& update, Lanes& lanes, Value* mask) {
  return can_merge(update) ? emit_merged(update, lanes, mask) : emit_float_sum(update, lanes, mask);
}

}  // namespace hone::backend::cpu
