#include "backends/cpu/compiler/gang/lanes.h"

#include <llvm/IR/IntrinsicInst.h>

namespace hone::backend::cpu {

using llvm::Value;

bool masks_cheaply(const llvm::Function& function) {
  const llvm::StringRef features = function.getFnAttribute("target-features").getValueAsString();
  return features.contains("+avx512bw") && features.contains("+avx512vl");
}

bool is_hint(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::AssumeInst, llvm::NoAliasScopeDeclInst, llvm::DbgInfoIntrinsic>(instruction) ||
         instruction.isLifetimeStartOrEnd();
}

GangBuilder::GangBuilder(llvm::Function& gang, unsigned lanes)
    : IRBuilder(gang.getContext()), function(gang), width(lanes), has_mask_registers(masks_cheaply(gang)) {}

llvm::Type* GangBuilder::widen(llvm::Type* type) const {
  if (!type->isStructTy()) return llvm::FixedVectorType::get(type, width);
  llvm::SmallVector<llvm::Type*> fields;
  for (llvm::Type* field : type->subtypes()) fields.push_back(widen(field));
  return llvm::StructType::get(getContext(), fields);
}

Value* GangBuilder::bits_of(Value* mask) {
  return mask != nullptr ? CreateBitCast(mask, getIntNTy(width)) : getInt(llvm::APInt::getAllOnes(width));
}

Value* GangBuilder::first_lane(Value* bits) {
  return CreateBinaryIntrinsic(llvm::Intrinsic::cttz, CreateZExt(bits, getInt64Ty()), getTrue());
}

Value* GangBuilder::last_lane(Value* bits) {
  return CreateXor(CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, CreateZExt(bits, getInt64Ty()), getTrue()),
                   63);
}

llvm::Constant* GangBuilder::steps(llvm::Type* type, std::int64_t step) const {
  llvm::SmallVector<llvm::Constant*, 32> values;
  for (std::int64_t lane = 0; lane < width; ++lane)
    values.push_back(llvm::ConstantInt::getSigned(type, lane * step));
  return llvm::ConstantVector::get(values);
}

llvm::Instruction* GangBuilder::copy(const llvm::Instruction& original, llvm::ArrayRef<Value*> operands) {
  llvm::Instruction* made = original.clone();
  for (unsigned i = 0; i < operands.size(); ++i) made->setOperand(i, operands[i]);
  // What these promise holds for one thread, not between lanes.
  made->setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
  made->setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
  return Insert(made);
}

void GangBuilder::repeat(Value* start, llvm::function_ref<Value*(Value*)> body) {
  llvm::BasicBlock *before = GetInsertBlock(), *loop = add_block();
  CreateBr(loop);
  SetInsertPoint(loop);
  llvm::PHINode* left = CreatePHI(start->getType(), 2);
  Value* next = body(left);
  left->addIncoming(start, before);
  left->addIncoming(next, GetInsertBlock());
  llvm::BasicBlock* after = add_block();
  CreateCondBr(CreateIsNull(next), after, loop);
  SetInsertPoint(after);
}

void GangBuilder::for_each_lane(Value* bits, llvm::function_ref<void(Value*)> body) {
  repeat(bits, [&](Value* left) {
    body(first_lane(left));
    return CreateAnd(left, CreateSub(left, llvm::ConstantInt::get(left->getType(), 1)));
  });
}

void GangBuilder::for_each_chunk(llvm::function_ref<void(Value*)> body) {
  repeat(getInt64(-std::int64_t{width}), [&](Value* from_end) {
    body(CreateAdd(from_end, getInt64(width)));
    return CreateAdd(from_end, getInt64(chunk_lanes));
  });
}

llvm::AllocaInst* GangBuilder::add_variable(llvm::Type* type) {
  return llvm::IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type);
}

Value* GangBuilder::scratch(unsigned index) {
  while (scratch_.size() <= index) {
    llvm::AllocaInst* room = add_variable(llvm::ArrayType::get(getInt128Ty(), width));
    room->setAlignment(llvm::Align(32));
    scratch_.push_back(room);
  }
  return scratch_[index];
}

Value* Lanes::get(Value* value) const {
  if (outer_ != nullptr && !counterparts_.contains(value)) return outer_->get(value);
  return llvm::isa<llvm::Instruction, llvm::Argument>(value) ? counterparts_.at(value) : value;
}

llvm::Type* Lanes::type_of(const Value* value) const {
  return shapes.of(value).varies ? builder.widen(value->getType()) : value->getType();
}

Value* Lanes::vector(Value* value) const {
  const Shape shape = shapes.of(value);
  if (shape.varies) return get(value);
  if (shape.stride == 0) return builder.CreateVectorSplat(builder.width, get(value));
  const bool is_pointer = value->getType()->isPointerTy();
  Value* offsets = builder.steps(is_pointer ? builder.getInt64Ty() : value->getType(), shape.stride);
  return is_pointer ? builder.CreatePtrAdd(get(value), offsets)
                    : builder.CreateAdd(builder.CreateVectorSplat(builder.width, get(value)), offsets);
}

Value* Lanes::input_for(const llvm::PHINode& phi, Value* value) const {
  return shapes.of(&phi).varies ? vector(value) : get(value);
}

Value* Lanes::lane(Value* value, Value* index) const {
  const std::int64_t stride = shapes.of(value).stride;
  if (stride == 0) return get(value);
  const bool is_pointer = value->getType()->isPointerTy();
  llvm::Type* type = is_pointer ? builder.getInt64Ty() : value->getType();
  Value* offset =
      builder.CreateMul(builder.CreateZExtOrTrunc(index, type), llvm::ConstantInt::getSigned(type, stride));
  return is_pointer ? builder.CreatePtrAdd(get(value), offset) : builder.CreateAdd(get(value), offset);
}

}  // namespace hone::backend::cpu
