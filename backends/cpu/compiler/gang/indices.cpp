// An index that is summed in 32 bits and then widened may wrap between lanes, which a gang would have to
// check. But where overflow is undefined, the sum may as well be made of widened terms.
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "backends/cpu/compiler/gang/plan.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned max_depth = 6;

class Widener {
 public:
  Widener(const Shapes& shapes, llvm::CastInst& cast)
      : shapes_(shapes),
        builder_(&cast),
        type_(cast.getType()),
        is_signed_(llvm::isa<llvm::SExtInst>(cast) || cast.hasNonNeg()) {}

  /// Whether all its terms are common to the lanes, or differ in only their low bits.
  bool can_widen(const Value* value, unsigned depth = max_depth) const {
    return is_term(value) || (depth != 0 && cannot_overflow(value) &&
                              llvm::all_of(llvm::cast<Instruction>(value)->operand_values(),
                                           [&](const Value* part) { return can_widen(part, depth - 1); }));
  }

  Value* widen(Value* value) {
    if (is_term(value)) return builder_.CreateIntCast(value, type_, is_signed_);
    auto* step = llvm::cast<llvm::BinaryOperator>(value);
    Value *left = widen(step->getOperand(0)), *right = widen(step->getOperand(1));
    auto* wide = llvm::BinaryOperator::Create(
        step->getOpcode() == Instruction::Or ? Instruction::Add : step->getOpcode(), left, right);
    wide->setHasNoSignedWrap();
    return builder_.Insert(wide);
  }

 private:
  bool is_term(const Value* value) const {
    return shapes_.differing_bits(shapes_.of(value)).value_or(64) < value->getType()->getIntegerBitWidth();
  }

  bool cannot_overflow(const Value* value) const {
    if (!llvm::isa<llvm::BinaryOperator>(value)) return false;
    if (const auto* bits = llvm::dyn_cast<llvm::PossiblyDisjointInst>(value)) return bits->isDisjoint();
    const auto* step = llvm::dyn_cast<llvm::OverflowingBinaryOperator>(value);
    return step != nullptr && (is_signed_ ? step->hasNoSignedWrap() : step->hasNoUnsignedWrap());
  }

  const Shapes& shapes_;
  llvm::IRBuilder<> builder_;
  llvm::Type* type_;
  bool is_signed_;
};

}  // namespace

void widen_indices(llvm::Function& thread, const Shapes& shapes) {
  std::vector<std::pair<Instruction*, Value*>> replacements;
  for (Instruction& instruction : llvm::instructions(thread)) {
    if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(instruction) || !shapes.is_guess(&instruction)) continue;
    Widener widener(shapes, llvm::cast<llvm::CastInst>(instruction));
    if (widener.can_widen(instruction.getOperand(0)))
      replacements.emplace_back(&instruction, widener.widen(instruction.getOperand(0)));
  }
  llvm::SmallVector<llvm::WeakTrackingVH> unused;
  for (const auto& [cast, wide] : replacements) {
    cast->replaceAllUsesWith(wide);
    unused.emplace_back(cast);
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructions(unused);
}

}  // namespace hone::backend::cpu
