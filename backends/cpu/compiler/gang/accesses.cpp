// The instructions of a gang that touch memory.
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/gang/atomics.h"
#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/gang/lane_loop.h"
#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr llvm::Align unaligned;

std::int64_t element_size(Instruction& access) {
  return static_cast<std::int64_t>(access.getDataLayout().getTypeAllocSize(llvm::getLoadStoreType(&access)));
}

/// No other core would see that the bytes of idle lanes are read, and written back.
bool may_overreach(Instruction& access) {
  return is_private(access) && element_size(access) * warp_size <= shared_margin;
}

bool has_vector_form(Instruction& access) {
  llvm::Type* type = llvm::getLoadStoreType(&access);
  return !access.isAtomic() && stored_type(type) == type;
}

bool can_mask(Instruction& access, const GangBuilder& builder) {
  return builder.has_mask_registers || may_overreach(access) || element_size(access) >= 4;
}

/// A load or store of adjacent elements, the first lane's at `address`. Returns what it loads.
Value* emit_adjacent(Instruction& access, Value* address, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  llvm::Type* type = builder.widen(llvm::getLoadStoreType(&access));
  const bool is_whole = mask == nullptr || may_overreach(access);
  if (llvm::isa<llvm::LoadInst>(access)) {
    if (is_whole) return builder.CreateAlignedLoad(type, address, unaligned);
    return builder.CreateMaskedLoad(type, address, unaligned, mask);
  }
  Value* values = lanes.vector(access.getOperand(0));
  if (is_whole) {
    if (mask != nullptr)
      values = builder.CreateSelect(mask, values, builder.CreateAlignedLoad(type, address, unaligned));
    store_vector(values, address, builder);
  } else {
    store_masked(values, address, mask, builder);
  }
  return nullptr;
}

/// Whether it may well grow by `step` from lane to lane, as `min(i, n - 1)` and `i ^ 64` do by 1.
bool seems_adjacent(const Value* value, std::int64_t step, const Shapes& shapes, unsigned depth = 7) {
  if (!shapes.of(value).varies) return shapes.of(value).stride == step;
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr || depth == 0) return false;
  if (const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction)) {
    const auto size =
        static_cast<std::int64_t>(address->getDataLayout().getTypeAllocSize(address->getResultElementType()));
    return seems_adjacent(address->getPointerOperand(), step, shapes, depth - 1) ||
           (size == step && seems_adjacent(address->operands().end()[-1], 1, shapes, depth - 1));
  }
  using Code = Instruction;
  const bool may_keep_steps =
      llvm::isa<llvm::MinMaxIntrinsic>(instruction) ||
      llvm::is_contained<unsigned>(
          {Code::SExt, Code::ZExt, Code::Trunc, Code::Freeze, Code::Add, Code::Sub, Code::And, Code::Or,
           Code::Xor, Code::URem, Code::SRem, Code::Select, Code::PHI},
          instruction->getOpcode());
  return may_keep_steps && llvm::any_of(instruction->operand_values(), [&](const Value* operand) {
           return seems_adjacent(operand, step, shapes, depth - 1);
         });
}

/// Whether it grows by `step` from lane to lane if its one source, should it have any, counts up by one;
/// unless an index wraps. Nothing can then make up for a wrap.
bool has_one_index(const Value* value, std::int64_t step, const Shapes& shapes) {
  if (!shapes.of(value).varies) return shapes.of(value).stride == step;
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value) && value->getType()->isIntegerTy(64))
    return has_one_index(llvm::cast<Instruction>(value)->getOperand(0), step, shapes);
  const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(value);
  if (address == nullptr) return step == 1;
  const auto differs = [&](const Value* part) { return !shapes.of(part).is_uniform(); };
  if (llvm::count_if(address->operand_values(), differs) != 1) return false;
  for (auto index = llvm::gep_type_begin(address); index != llvm::gep_type_end(address); ++index) {
    if (!differs(index.getOperand())) continue;
    const auto size = static_cast<std::int64_t>(index.getSequentialElementStride(address->getDataLayout()));
    return size != 0 && step % size == 0 && has_one_index(index.getOperand(), step / size, shapes);
  }
  return has_one_index(address->getPointerOperand(), step, shapes);
}

/// Looks at run time whether the lanes' elements are adjacent.
Value* emit_if_adjacent(Instruction& access, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  Value* address = llvm::getLoadStorePointerOperand(&access);
  LaneLoop loop(access, lanes);
  const llvm::SmallVector<Value*, 2> sources = loop.prepare(address);
  const auto is_pointer = [](const Value* source) { return source->getType()->isPointerTy(); };
  if (!has_one_index(address, element_size(access), lanes.shapes) || llvm::any_of(sources, is_pointer))
    return loop.run(mask);

  Value* first = mask != nullptr ? builder.first_lane(builder.bits_of(mask)) : builder.getInt64(0);
  Value* last =
      mask != nullptr ? builder.last_lane(builder.bits_of(mask)) : builder.getInt64(builder.width - 1);
  const auto start_by = [&](Value* lane) {
    Value* own = loop.value_for(address, lane);
    return builder.CreatePtrAdd(own, builder.CreateMul(lane, builder.getInt64(-element_size(access))));
  };
  // The two ends show whether the index wraps.
  Value* start = start_by(first);
  Value* is_adjacent = builder.CreateICmpEQ(start, start_by(last));
  if (!sources.empty()) {
    llvm::Type* type = sources[0]->getType();
    Value* base =
        builder.CreateSub(loop.value_for(sources[0], first), builder.CreateZExtOrTrunc(first, type));
    Value* differs = builder.CreateICmpNE(
        lanes.get(sources[0]),
        builder.CreateAdd(builder.CreateVectorSplat(builder.width, base), builder.steps(type, 1)));
    if (mask != nullptr) differs = builder.CreateLogicalAnd(mask, differs);
    is_adjacent = builder.CreateAnd(is_adjacent, builder.CreateIsNull(builder.bits_of(differs)));
  }
  BasicBlock *together = builder.add_block(), *apart = builder.add_block(), *after = builder.add_block();
  builder.CreateCondBr(is_adjacent, together, apart);
  llvm::PHINode* result = llvm::isa<llvm::LoadInst>(access) && !access.use_empty()
                              ? llvm::PHINode::Create(lanes.type_of(&access), 2, "", after)
                              : nullptr;
  for (BasicBlock* way : {together, apart}) {
    builder.SetInsertPoint(way);
    Value* loaded = way == together ? emit_adjacent(access, start, lanes, mask) : loop.run(mask);
    if (result != nullptr) result->addIncoming(loaded, builder.GetInsertBlock());
    builder.CreateBr(after);
  }
  builder.SetInsertPoint(after);
  return result;
}

/// Where all lanes write to one address, any one's value may be what stays.
void emit_common_store(llvm::StoreInst& store, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  Value* lane =
      mask != nullptr ? builder.last_lane(builder.bits_of(mask)) : builder.getInt64(builder.width - 1);
  Value* value = store.getValueOperand();
  value = lanes.shapes.of(value).varies ? builder.CreateExtractElement(lanes.get(value), lane)
                                        : lanes.lane(value, lane);
  builder.copy(store, {value, lanes.get(store.getPointerOperand())});
}

/// Copies of adjacent structs are one copy.
bool emit_adjacent_copy(llvm::MemCpyInst& copy, Lanes& lanes) {
  if (!is_adjacent_copy(copy, lanes.shapes)) return false;
  lanes.builder.CreateMemMove(lanes.get(copy.getRawDest()), {}, lanes.get(copy.getRawSource()), {},
                              lanes.shapes.of(copy.getRawDest()).stride * lanes.builder.width);
  return true;
}

Value* emit_load_or_store(Instruction& access, Lanes& lanes, Value* mask) {
  Value* address = llvm::getLoadStorePointerOperand(&access);
  const Shape shape = lanes.shapes.of(address);
  if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access); store != nullptr && shape.is_uniform()) {
    emit_common_store(*store, lanes, mask);
    return nullptr;
  }
  if (!has_vector_form(access) || (mask != nullptr && !can_mask(access, lanes.builder)) ||
      !seems_adjacent(address, element_size(access), lanes.shapes))
    return LaneLoop(access, lanes).run(mask);
  return shape.varies ? emit_if_adjacent(access, lanes, mask)
                      : emit_adjacent(access, lanes.get(address), lanes, mask);
}

}  // namespace

bool is_adjacent_copy(const Instruction& instruction, const Shapes& shapes) {
  const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&instruction);
  const auto* length = copy != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  const auto is_adjacent = [&](Value* address) {
    return !shapes.of(address).varies && shapes.of(address).stride == length->getSExtValue();
  };
  return length != nullptr && is_adjacent(copy->getRawDest()) && is_adjacent(copy->getRawSource());
}

bool is_scattered(Instruction& access, const Shapes& shapes) {
  const Value* address = llvm::getLoadStorePointerOperand(&access);
  return !shapes.of(address).is_uniform() &&
         !(has_vector_form(access) && seems_adjacent(address, element_size(access), shapes));
}

Value* emit_access(Instruction& access, Lanes& lanes, Value* mask) {
  if (try_to_put_off(access, lanes, mask)) return nullptr;
  if (is_common_update(access, lanes.shapes))
    return emit_common_update(llvm::cast<llvm::AtomicRMWInst>(access), lanes, mask);
  if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&access)) {
    if (mask == nullptr && emit_adjacent_copy(*copy, lanes)) return nullptr;
  } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
    return emit_load_or_store(access, lanes, mask);
  }
  return LaneLoop(access, lanes).run(mask);
}

}  // namespace hone::backend::cpu
