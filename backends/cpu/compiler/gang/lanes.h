// A thread's values as a gang holds them, and the code that computes them.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "backends/cpu/compiler/gang/shapes.h"

namespace hone::backend::cpu {

/// What is done for each lane is written out for this many, and repeated in a loop for the rest.
inline constexpr unsigned chunk_lanes = 8;

/// Whether its processor has mask registers, which mask loads and stores of any element at little cost.
bool masks_cheaply(const llvm::Function& function);

/// Writes a gang's function.
class GangBuilder : public llvm::IRBuilder<> {
 public:
  GangBuilder(llvm::Function& gang, unsigned lanes);

  llvm::BasicBlock* add_block() { return llvm::BasicBlock::Create(getContext(), "", &function); }
  /// A vector with one `type` for each lane; for a struct, a struct of those.
  llvm::Type* widen(llvm::Type* type) const;
  /// A vector of booleans as an integer. Null stands for all the lanes.
  llvm::Value* bits_of(llvm::Value* mask);
  /// Of such an integer, which is not zero; in 64 bits.
  llvm::Value* first_lane(llvm::Value* bits);
  llvm::Value* last_lane(llvm::Value* bits);
  /// The vector 0, `step`, 2 * `step`...
  llvm::Constant* steps(llvm::Type* type, std::int64_t step) const;
  /// An instruction of the thread, with other operands.
  llvm::Instruction* copy(const llvm::Instruction& original, llvm::ArrayRef<llvm::Value*> operands);

  /// A loop that runs `body` on `start`, then on what it returns, until that is zero.
  void repeat(llvm::Value* start, llvm::function_ref<llvm::Value*(llvm::Value*)> body);
  /// A loop that gives `body` each lane of `bits`, which is not zero, in order and in 64 bits.
  void for_each_lane(llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> body);
  /// A loop that gives `body` the first lane of each chunk, in 64 bits.
  void for_each_chunk(llvm::function_ref<void(llvm::Value*)> body);

  llvm::AllocaInst* add_variable(llvm::Type* type);
  /// Room for any vector, for the length of one instruction. Each index has its own.
  llvm::Value* scratch(unsigned index);

  llvm::Function& function;
  const unsigned width;
  const bool has_mask_registers;
  /// Whether the code now written runs at the ends of rows, where the same masks come again in each row.
  bool is_at_row_end = false;

 private:
  llvm::SmallVector<llvm::Value*> scratch_;
};

/// The gang's counterpart of each value of one function. New code goes where the builder stands.
class Lanes {
 public:
  /// What is not set here is sought in `outer`.
  Lanes(GangBuilder& gang_builder, const Shapes& value_shapes, const Lanes* outer = nullptr)
      : builder(gang_builder), shapes(value_shapes), outer_(outer) {}

  /// A vector if the value varies, or else the first lane's.
  llvm::Value* get(llvm::Value* value) const;
  void set(const llvm::Value* value, llvm::Value* counterpart) { counterparts_[value] = counterpart; }
  llvm::Type* type_of(const llvm::Value* value) const;

  /// All the lanes, whatever the shape.
  llvm::Value* vector(llvm::Value* value) const;
  /// `value` in the form that `phi` has.
  llvm::Value* input_for(const llvm::PHINode& phi, llvm::Value* value) const;
  /// One lane of a value that does not vary freely.
  llvm::Value* lane(llvm::Value* value, llvm::Value* index) const;

  GangBuilder& builder;
  const Shapes& shapes;

 private:
  const Lanes* outer_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> counterparts_;
};

/// Of a whole vector, to any address.
void store_vector(llvm::Value* values, llvm::Value* address, GangBuilder& builder);
void store_masked(llvm::Value* values, llvm::Value* address, llvm::Value* mask, GangBuilder& builder);

/// Whether it only informs the optimizer.
bool is_hint(const llvm::Instruction& instruction);

/// Whether the guess holds on which the instruction's shape rests.
llvm::Value* emit_guard(llvm::Instruction& instruction, Lanes& lanes);
/// Whether the condition only compares indices with bounds, so that the ends of the gang decide it.
bool is_bounds_check(llvm::Value* condition, const Shapes& shapes);
/// For such a condition: a scalar that is true only if all the lanes have `outcome`.
llvm::Value* emit_surely(llvm::Value* condition, bool outcome, Lanes& lanes);
/// The same with less work for each gang and more for each row, which pays if it is hoisted from their loop.
llvm::Value* emit_surely_by_range(llvm::Value* condition, bool outcome, Lanes& lanes);

}  // namespace hone::backend::cpu
