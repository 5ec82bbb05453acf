// The instructions of a gang that touch memory, and those that it runs lane by lane.
#include <llvm/IR/IntrinsicInst.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/gang/lanes.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Loads and stores of this many lanes are written out, with no loop between them.
constexpr unsigned unrolled_lanes = 8;

/// A loop that runs a copy of one instruction for each lane. Vectors pass through scratch memory.
class LaneLoop {
 public:
  LaneLoop(Instruction& instruction, Lanes& lanes)
      : instruction_(instruction), lanes_(lanes), builder_(lanes.builder) {
    llvm::Type* type = instruction.getType();
    if (!instruction.use_empty()) {
      if (type->isStructTy())
        results_.append(type->subtype_begin(), type->subtype_end());
      else
        results_.push_back(type);
    }
    for (Value* operand : instruction.operand_values()) spill(operand);
  }

  /// For the lanes whose bits are set; there is at least one.
  void run_for(Value* bits) {
    repeat(bits, [&](Value* left) {
      Value* lane =
          builder_.CreateZExt(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, builder_.getTrue()),
                              builder_.getInt64Ty());
      Value* result = copy_for(instruction_, lane);
      for (unsigned i = 0; i < results_.size(); ++i) {
        store_value(builder_,
                    result->getType()->isStructTy() ? builder_.CreateExtractValue(result, i) : result,
                    element(i, results_[i], lane));
      }
      return builder_.CreateAnd(left, builder_.CreateSub(left, llvm::ConstantInt::get(left->getType(), 1)));
    });
    collect();
  }

  /// For all lanes, where the instruction is short and its result is no struct.
  void run_unrolled() {
    const auto chunk = [&](Value* first) {
      Value* gathered = nullptr;
      for (unsigned i = 0; i < unrolled_lanes; ++i) {
        Value* result = copy_for(instruction_, builder_.CreateAdd(first, builder_.getInt64(i)));
        if (results_.empty()) continue;
        if (i == 0)
          gathered = llvm::PoisonValue::get(llvm::FixedVectorType::get(results_[0], unrolled_lanes));
        gathered = builder_.CreateInsertElement(gathered, result, i);
      }
      return gathered;
    };
    if (builder_.width == unrolled_lanes) return lanes_.set(&instruction_, chunk(builder_.getInt64(0)));
    repeat(builder_.getInt64(builder_.width), [&](Value* left) {
      Value* first = builder_.CreateSub(builder_.getInt64(builder_.width), left);
      if (Value* gathered = chunk(first)) store_value(builder_, gathered, element(0, results_[0], first));
      return builder_.CreateSub(left, builder_.getInt64(unrolled_lanes));
    });
    collect();
  }

 private:
  /// An address is cheaper to compute for each lane than to pass as a vector of 64-bit integers.
  static bool is_computed_per_lane(const Value* value) {
    return llvm::isa<llvm::GetElementPtrInst>(value) ||
           (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value) && value->getType()->isIntegerTy(64));
  }

  void spill(Value* value) {
    if (!lanes_.shapes.of(value).varies || spilled_.contains(value)) return;
    if (is_computed_per_lane(value)) {
      for (Value* operand : llvm::cast<Instruction>(value)->operand_values()) spill(operand);
    } else {
      const unsigned index = results_.size() + spilled_.size();
      store_value(builder_, lanes_.get(value), builder_.scratch(spilled_[value] = index));
    }
  }

  Value* element(unsigned scratch, llvm::Type* type, Value* lane) {
    return builder_.CreateGEP(stored_type(type), builder_.scratch(scratch), lane);
  }

  Value* value_for(Value* value, Value* lane) {
    if (!lanes_.shapes.of(value).varies) return lanes_.lane(value, lane);
    if (is_computed_per_lane(value)) return copy_for(*llvm::cast<Instruction>(value), lane);
    return load_value(builder_, value->getType(), element(spilled_.at(value), value->getType(), lane));
  }

  Value* copy_for(Instruction& original, Value* lane) {
    Instruction* copy = original.clone();
    for (llvm::Use& operand : copy->operands()) operand.set(value_for(operand, lane));
    copy->setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
    copy->setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
    return builder_.Insert(copy);
  }

  /// Runs `body` on `start`, then on what it returns, until that is zero.
  void repeat(Value* start, llvm::function_ref<Value*(Value*)> body) {
    llvm::BasicBlock *before = builder_.GetInsertBlock(), *loop = builder_.add_block(),
                     *after = builder_.add_block();
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    llvm::PHINode* left = builder_.CreatePHI(start->getType(), 2);
    Value* next = body(left);
    left->addIncoming(start, before);
    left->addIncoming(next, loop);
    builder_.CreateCondBr(builder_.CreateIsNull(next), after, loop);
    builder_.SetInsertPoint(after);
  }

  void collect() {
    if (results_.empty()) return;
    Value* whole = llvm::PoisonValue::get(lanes_.type_of(&instruction_));
    for (unsigned i = 0; i < results_.size(); ++i) {
      Value* part = load_value(builder_, builder_.widen(results_[i]), builder_.scratch(i));
      whole = whole->getType()->isStructTy() ? builder_.CreateInsertValue(whole, part, i) : part;
    }
    lanes_.set(&instruction_, whole);
  }

  Instruction& instruction_;
  Lanes& lanes_;
  GangBuilder& builder_;
  /// The parts of the result, which take the first of the scratch memory.
  llvm::SmallVector<llvm::Type*, 2> results_;
  llvm::DenseMap<Value*, unsigned> spilled_;
};

/// Of adjacent elements. Returns false if the lanes had better go one by one.
bool emit_adjacent(Instruction& access, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  llvm::Type* type = builder.widen(llvm::getLoadStoreType(&access));
  Value* address = lanes.get(llvm::getLoadStorePointerOperand(&access));
  const llvm::Align alignment(1);
  const std::uint64_t bytes = access.getDataLayout().getTypeAllocSize(type);
  // Masked stores are slow, and no other core would see that idle lanes' bytes are written back.
  const bool may_overreach = mask == nullptr || (is_private(access) && bytes <= shared_margin);
  if (!may_overreach && bytes < 4 * std::uint64_t{builder.width}) return false;
  if (llvm::isa<llvm::LoadInst>(access)) {
    lanes.set(&access, may_overreach
                           ? static_cast<Value*>(builder.CreateAlignedLoad(type, address, alignment))
                           : builder.CreateMaskedLoad(type, address, alignment, mask));
    return true;
  }
  Value* value = lanes.vector(access.getOperand(0));
  if (!may_overreach) {
    builder.CreateMaskedStore(value, address, alignment, mask);
    return true;
  }
  if (mask != nullptr)
    value = builder.CreateSelect(mask, value, builder.CreateAlignedLoad(type, address, alignment));
  builder.CreateAlignedStore(value, address, alignment);
  return true;
}

/// Where all lanes write to one address, the last is as good as any.
void emit_common_store(llvm::StoreInst& store, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  Value* lane = builder.getInt32(builder.width - 1);
  if (mask != nullptr)
    lane = builder.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, builder.bits_of(mask), builder.getTrue());
  Value* value = store.getValueOperand();
  value = lanes.shapes.of(value).varies ? builder.CreateExtractElement(lanes.get(value), lane)
                                        : lanes.lane(value, lane);
  builder
      .CreateAlignedStore(value, lanes.get(store.getPointerOperand()), store.getAlign(), store.isVolatile())
      ->setAtomic(store.getOrdering(), store.getSyncScopeID());
}

/// Additions of integers to one address, whose results nobody reads, are one addition of their sum.
bool emit_common_update(llvm::AtomicRMWInst& update, Lanes& lanes, Value* mask) {
  if (update.getOperation() != llvm::AtomicRMWInst::Add || !update.use_empty() ||
      !lanes.shapes.of(update.getPointerOperand()).is_uniform())
    return false;
  GangBuilder& builder = lanes.builder;
  Value* terms = lanes.vector(update.getValOperand());
  if (mask != nullptr)
    terms = builder.CreateSelect(mask, terms, llvm::Constant::getNullValue(terms->getType()));
  Instruction* copy = update.clone();
  copy->setOperand(0, lanes.get(update.getPointerOperand()));
  copy->setOperand(1, builder.CreateAddReduce(terms));
  copy->setMetadata(llvm::LLVMContext::MD_alias_scope, nullptr);
  copy->setMetadata(llvm::LLVMContext::MD_noalias, nullptr);
  builder.Insert(copy);
  return true;
}

/// Copies of adjacent structs are one copy.
bool emit_adjacent_copy(llvm::MemCpyInst& copy, Lanes& lanes) {
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
  const auto is_adjacent = [&](Value* address) {
    return !lanes.shapes.of(address).varies && lanes.shapes.of(address).stride == length->getSExtValue();
  };
  if (length == nullptr || !is_adjacent(copy.getRawDest()) || !is_adjacent(copy.getRawSource())) return false;
  lanes.builder.CreateMemMove(lanes.get(copy.getRawDest()), {}, lanes.get(copy.getRawSource()), {},
                              length->getZExtValue() * lanes.builder.width);
  return true;
}

}  // namespace

void emit_lanewise(Instruction& instruction, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  LaneLoop loop(instruction, lanes);
  const bool is_short = llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) ||
                        (llvm::isa<llvm::AtomicRMWInst>(instruction) && is_private(instruction));
  if (mask == nullptr && is_short) return loop.run_unrolled();
  loop.run_for(mask != nullptr ? builder.bits_of(mask)
                               : builder.getInt(llvm::APInt::getAllOnes(builder.width)));
}

void emit_access(Instruction& access, Lanes& lanes, Value* mask) {
  if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&access)) {
    if (emit_common_update(*update, lanes, mask)) return;
  } else if (auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&access)) {
    if (mask == nullptr && emit_adjacent_copy(*copy, lanes)) return;
  } else if (const Value* address = llvm::getLoadStorePointerOperand(&access)) {
    if (!lanes.shapes.of(address).is_uniform()) {
      if (!is_lanewise(access, lanes.shapes) && emit_adjacent(access, lanes, mask)) return;
    } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
      return emit_common_store(*store, lanes, mask);
    }
  }
  emit_lanewise(access, lanes, mask);
}

}  // namespace hone::backend::cpu
