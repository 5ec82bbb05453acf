#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {

using llvm::Value;

llvm::Type* GangBuilder::widen(llvm::Type* type) const {
  if (!type->isStructTy()) return llvm::FixedVectorType::get(type, width);
  llvm::SmallVector<llvm::Type*> fields;
  for (llvm::Type* field : type->subtypes()) fields.push_back(widen(field));
  return llvm::StructType::get(getContext(), fields);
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
  llvm::SmallVector<llvm::Constant*, 32> steps;
  for (std::int64_t lane = 0; lane < builder.width; ++lane) {
    steps.push_back(llvm::ConstantInt::getSigned(is_pointer ? builder.getInt64Ty() : value->getType(),
                                                 lane * shape.stride));
  }
  Value* offsets = llvm::ConstantVector::get(steps);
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
