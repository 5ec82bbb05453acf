// Stores of vectors. Under a mask, or of floats narrowed to halves, they take much of a simple kernel's time.
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::Value;

unsigned count_of(const Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

unsigned floats_in_register(const GangBuilder& builder) { return builder.has_mask_registers ? 16 : 8; }

Value* slice(Value* vector, unsigned first, unsigned count, GangBuilder& builder) {
  return builder.CreateShuffleVector(vector, llvm::createSequentialMask(first, count, 0));
}

/// The GPU makes only one NaN, so each is replaced before it is narrowed. It is quicker to look whether there
/// is any: one comparison looks at two vectors.
Value* replace_nans_only_if_any(Value* floats, GangBuilder& builder) {
  Value* plain = nullptr;
  llvm::Constant* nan = nullptr;
  llvm::FCmpInst::Predicate test{};
  if (!match(floats,
             m_Select(m_FCmp(test, m_Value(plain), m_AnyZeroFP()), m_Constant(nan), m_Deferred(plain))) ||
      test != llvm::FCmpInst::FCMP_UNO)
    return floats;
  // A lane may store what it never set.
  plain = builder.CreateFreeze(plain);
  const unsigned count = floats_in_register(builder);
  Value* found = nullptr;
  for (unsigned first = 0; first < count_of(plain); first += 2 * count) {
    Value* in_pair = builder.CreateFCmpUNO(slice(plain, first, count, builder),
                                           slice(plain, first + count, count, builder));
    found = found != nullptr ? builder.CreateOr(found, in_pair) : in_pair;
  }
  Value* any = builder.CreateIsNotNull(builder.CreateBitCast(found, builder.getIntNTy(count)));
  llvm::BasicBlock *before = builder.GetInsertBlock(), *rare = builder.add_block(),
                   *after = builder.add_block();
  builder.CreateCondBr(any, rare, after, llvm::MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
  builder.SetInsertPoint(rare);
  Value* replaced = builder.CreateSelect(builder.CreateFCmpUNO(plain, plain), nan, plain);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
  llvm::PHINode* result = builder.CreatePHI(plain->getType(), 2);
  result->addIncoming(plain, before);
  result->addIncoming(replaced, rare);
  return result;
}

/// Before Zen 4, AMD's masked store takes longer than a branch for each lane, if those are predicted.
bool prefers_branches(const GangBuilder& builder) {
  return builder.is_at_row_end &&
         builder.function.getFnAttribute("target-cpu").getValueAsString().starts_with("znver");
}

void store_by_branches(Value* values, Value* address, Value* bits, GangBuilder& builder) {
  for (unsigned lane = 0; lane < count_of(values); ++lane) {
    llvm::BasicBlock *active = builder.add_block(), *after = builder.add_block();
    builder.CreateCondBr(builder.CreateIsNotNull(builder.CreateAnd(bits, 1U << lane)), active, after,
                         llvm::MDBuilder(builder.getContext()).createBranchWeights(3, 1));
    builder.SetInsertPoint(active);
    Value* value = builder.CreateExtractElement(values, lane);
    builder.CreateAlignedStore(value, builder.CreateConstGEP1_64(value->getType(), address, lane),
                               llvm::Align());
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
  }
}

/// LLVM would make slow code of a cast from the integer.
Value* mask_of_chunk(Value* bits, GangBuilder& builder) {
  llvm::Constant* lane_bits = llvm::ConstantDataVector::get(
      builder.getContext(), llvm::ArrayRef<std::uint32_t>{1, 2, 4, 8, 16, 32, 64, 128});
  Value* copies = builder.CreateVectorSplat(chunk_lanes, builder.CreateZExt(bits, builder.getInt32Ty()));
  return builder.CreateIsNotNull(builder.CreateAnd(copies, lane_bits));
}

/// Without mask registers a masked store is slow, and at the edge of an array most chunks are full or empty.
void store_by_chunks(Value* values, Value* address, Value* mask, GangBuilder& builder) {
  Value* bits = builder.bits_of(mask);
  for (unsigned first = 0; first < builder.width; first += chunk_lanes) {
    Value* part = slice(values, first, chunk_lanes, builder);
    Value* target = builder.CreateConstGEP1_64(values->getType()->getScalarType(), address, first);
    Value* own = builder.CreateTrunc(builder.CreateLShr(bits, first), builder.getIntNTy(chunk_lanes));
    llvm::BasicBlock *full = builder.add_block(), *not_full = builder.add_block(),
                     *partial = builder.add_block(), *after = builder.add_block();
    builder.CreateCondBr(builder.CreateIsNull(builder.CreateNot(own)), full, not_full);
    builder.SetInsertPoint(full);
    builder.CreateAlignedStore(part, target, llvm::Align());
    builder.CreateBr(after);
    builder.SetInsertPoint(not_full);
    builder.CreateCondBr(builder.CreateIsNull(own), after, partial);
    builder.SetInsertPoint(partial);
    if (prefers_branches(builder)) {
      store_by_branches(part, target, own, builder);
    } else {
      builder.CreateMaskedStore(part, target, llvm::Align(), mask_of_chunk(own, builder));
    }
    builder.CreateBr(after);
    builder.SetInsertPoint(after);
  }
}

}  // namespace

void store_masked(Value* values, Value* address, Value* mask, GangBuilder& builder) {
  if (builder.has_mask_registers || builder.width <= chunk_lanes) {
    builder.CreateMaskedStore(values, address, llvm::Align(), mask);
  } else {
    store_by_chunks(values, address, mask, builder);
  }
}

void store_vector(Value* values, Value* address, GangBuilder& builder) {
  Value *made = values, *floats = nullptr;
  while (llvm::isa<llvm::BitCastInst>(made)) made = llvm::cast<llvm::Instruction>(made)->getOperand(0);
  const unsigned in_register = floats_in_register(builder);
  if (!made->getType()->getScalarType()->isHalfTy() || !match(made, m_FPTrunc(m_Value(floats))) ||
      count_of(floats) % (2 * in_register) != 0) {
    builder.CreateAlignedStore(values, address, llvm::Align());
    return;
  }
  floats = replace_nans_only_if_any(floats, builder);
  // Each register is narrowed and stored by itself. LLVM would first join the halves of two.
  for (unsigned first = 0; first < count_of(floats); first += in_register) {
    Value* part = builder.CreateFPTrunc(slice(floats, first, in_register, builder),
                                        llvm::FixedVectorType::get(builder.getHalfTy(), in_register));
    // Zen 3 narrows and stores sooner in two instructions than in one.
    if (!builder.has_mask_registers) part = builder.CreateArithmeticFence(part, part->getType());
    builder.CreateAlignedStore(part, builder.CreateConstGEP1_64(builder.getHalfTy(), address, first),
                               llvm::Align());
  }
}

}  // namespace hone::backend::cpu
