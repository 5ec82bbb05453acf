#include "backends/cpu/compiler/gang/lane_loop.h"

#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/resume.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned max_chain = 3;

/// An address is cheaper to compute for each lane than to pass as a vector of 64-bit integers; but not at the
/// end of a long chain of others.
bool is_computed_per_lane(const Value* value) {
  if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value)) return value->getType()->isIntegerTy(64);
  unsigned length = 0;
  for (; length <= max_chain && llvm::isa<llvm::GetElementPtrInst>(value); ++length)
    value = llvm::cast<Instruction>(value)->getOperand(0);
  return length != 0 && length <= max_chain;
}

}  // namespace

LaneLoop::LaneLoop(Instruction& instruction, Lanes& lanes)
    : instruction_(instruction), lanes_(lanes), builder_(lanes.builder) {
  llvm::Type* type = instruction.getType();
  if (!instruction.use_empty())
    llvm::append_range(results_, type->isStructTy() ? type->subtypes() : llvm::ArrayRef(type));
}

llvm::SmallVector<Value*, 2> LaneLoop::prepare(Value* operand) {
  if (!lanes_.shapes.of(operand).varies) return {};
  if (is_computed_per_lane(operand)) {
    llvm::SmallVector<Value*, 2> sources;
    for (Value* part : llvm::cast<Instruction>(operand)->operand_values()) sources.append(prepare(part));
    return sources;
  }
  const auto [entry, is_new] = spilled_.try_emplace(operand, results_.size() + spilled_.size());
  if (is_new) store_value(builder_, lanes_.get(operand), builder_.scratch(entry->second));
  return {operand};
}

Value* LaneLoop::value_for(Value* operand, Value* lane) {
  if (!lanes_.shapes.of(operand).varies) return lanes_.lane(operand, lane);
  if (is_computed_per_lane(operand)) return copy_for(*llvm::cast<Instruction>(operand), lane);
  return load_value(builder_, operand->getType(), element(spilled_.at(operand), operand->getType(), lane));
}

Value* LaneLoop::run(Value* mask) {
  for (Value* operand : instruction_.operand_values()) prepare(operand);
  const bool is_short = llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction_) ||
                        (llvm::isa<llvm::AtomicRMWInst>(instruction_) && is_private(instruction_));
  if (mask != nullptr || !is_short) {
    run_for(builder_.bits_of(mask));
  } else if (builder_.width <= chunk_lanes) {
    return run_chunk(builder_.getInt64(0), builder_.width);
  } else {
    builder_.for_each_chunk([&](Value* first) {
      if (Value* results = run_chunk(first, chunk_lanes))
        store_value(builder_, results, element(0, results_[0], first));
    });
  }
  return collect();
}

void LaneLoop::run_for(Value* bits) {
  builder_.for_each_lane(bits, [&](Value* lane) {
    Value* result = copy_for(instruction_, lane);
    for (unsigned i = 0; i < results_.size(); ++i) {
      store_value(builder_, result->getType()->isStructTy() ? builder_.CreateExtractValue(result, i) : result,
                  element(i, results_[i], lane));
    }
  });
}

/// With no loop between the lanes.
Value* LaneLoop::run_chunk(Value* first, unsigned count) {
  Value* results =
      results_.empty() ? nullptr : llvm::PoisonValue::get(llvm::FixedVectorType::get(results_[0], count));
  for (unsigned i = 0; i < count; ++i) {
    Value* result = copy_for(instruction_, builder_.CreateAdd(first, builder_.getInt64(i)));
    if (results != nullptr) results = builder_.CreateInsertElement(results, result, i);
  }
  return results;
}

Value* LaneLoop::element(unsigned scratch, llvm::Type* type, Value* lane) {
  return builder_.CreateGEP(stored_type(type), builder_.scratch(scratch), lane);
}

Value* LaneLoop::copy_for(Instruction& original, Value* lane) {
  llvm::SmallVector<Value*> operands;
  for (Value* operand : original.operand_values()) operands.push_back(value_for(operand, lane));
  return builder_.copy(original, operands);
}

Value* LaneLoop::collect() {
  if (results_.empty()) return nullptr;
  Value* whole = llvm::PoisonValue::get(lanes_.type_of(&instruction_));
  for (unsigned i = 0; i < results_.size(); ++i) {
    Value* part = load_value(builder_, builder_.widen(results_[i]), builder_.scratch(i));
    whole = whole->getType()->isStructTy() ? builder_.CreateInsertValue(whole, part, i) : part;
  }
  return whole;
}

}  // namespace hone::backend::cpu
