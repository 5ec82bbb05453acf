#include "backends/cpu/compiler/gang/shapes.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>

#include <bit>

#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Leaves room for the lanes' span, and for an index that is shifted up by 32 bits and down again.
constexpr std::int64_t max_stride = std::int64_t{1} << 48;
/// Narrower integers wrap too often to guess that they do not.
constexpr unsigned min_guessed_bits = 16;

std::uint64_t low_mask(unsigned bits) { return llvm::maskTrailingOnes<std::uint64_t>(std::min(bits, 64U)); }
unsigned zeros_of(const Shape& shape) { return std::min<unsigned>(shape.known, std::countr_zero(shape.low)); }
std::int64_t times(std::int64_t left, std::uint64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) * right);
}

Shape sum(const Shape& left, const Shape& right) {
  return {.stride = static_cast<std::int64_t>(static_cast<std::uint64_t>(left.stride) + right.stride),
          .known = std::min(left.known, right.known),
          .low = left.low + right.low};
}

Shape constant(std::uint64_t value) { return {.known = 64, .low = value}; }

Shape product(const Shape& left, const Shape& right) {
  if (left.stride != 0 && (right.stride != 0 || right.known < 64)) return varying;
  if (right.stride != 0 && left.known < 64) return varying;
  return {.stride = left.stride != 0 ? times(left.stride, right.low) : times(right.stride, left.low),
          .known = std::min(left.known + zeros_of(right), right.known + zeros_of(left)),
          .low = left.low * right.low};
}

Shape meet(const Shape& left, const Shape& right) {
  if (left.varies || right.varies || left.stride != right.stride) return varying;
  const unsigned known =
      std::min<unsigned>(std::min(left.known, right.known), std::countr_zero(left.low ^ right.low));
  return {.stride = left.stride, .known = known, .low = left.low & low_mask(known)};
}

std::optional<std::uint64_t> constant_of(const Value* value) {
  const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number != nullptr && number->getBitWidth() <= 64 ? std::optional(number->getZExtValue())
                                                          : std::nullopt;
}

}  // namespace

bool Shapes::assume(const Value* value, const Shape& shape) {
  const auto [entry, is_new] = shapes_.try_emplace(value, shape);
  return std::exchange(entry->second, shape) != shape || is_new;
}

Shape Shapes::of(const Value* value) const {
  if (const auto number = constant_of(value)) return constant(*number);
  return shapes_.lookup(value);
}

// It starts from the best and only gets worse, so loops keep the shapes that their steps allow.
void Shapes::solve() {
  const llvm::ReversePostOrderTraversal order(&function_);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    guessed_.clear();
    for (const llvm::BasicBlock* block : order) {
      for (const Instruction& instruction : *block) {
        bool is_guess = false;
        Shape shape = fit(derive(instruction, is_guess), instruction.getType());
        if (const auto old = shapes_.find(&instruction); old != shapes_.end())
          shape = meet(old->second, shape);
        has_changed |= assume(&instruction, shape);
        if (is_guess && !shape.varies) guessed_.insert(&instruction);
      }
    }
  }
}

/// Wraps a shape as `type` would. All of an integer's bits being known counts as 64.
Shape Shapes::fit(Shape shape, const llvm::Type* type) const {
  if (shape.varies) return varying;
  const unsigned bits = type->isPointerTy() ? 64 : type->isIntegerTy() ? type->getIntegerBitWidth() : 0;
  if (bits == 0 || bits > 64) return shape.stride == 0 ? Shape{} : varying;
  shape.stride = llvm::SignExtend64(shape.stride, bits);
  const std::int64_t limit = std::min(max_stride, static_cast<std::int64_t>(low_mask(bits - 1) / width_));
  if (shape.stride > limit || shape.stride < -limit) return varying;
  shape.known = type->isPointerTy() ? 0 : shape.known >= bits ? 64 : shape.known;
  shape.low &= low_mask(std::min(shape.known, bits));
  return shape;
}

std::optional<unsigned> Shapes::differing_bits(const Shape& shape) const {
  if (shape.varies) return std::nullopt;
  const std::int64_t span = shape.stride * (width_ - 1);
  for (unsigned bits = 0; bits <= std::min(shape.known, 56U); ++bits) {
    const std::int64_t last = static_cast<std::int64_t>(shape.low & low_mask(bits)) + span;
    if (last >= 0 && last >> bits == 0) return bits;
  }
  return std::nullopt;
}

Shape Shapes::derive(const Instruction& instruction, bool& is_guess) const {
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction))
    return derive_merge({phi->op_begin(), phi->op_end()});
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  switch (wait_of(instruction)) {
    case Wait::nothing: break;
    case Wait::shuffle: return operand(1).is_uniform() || operand(2).is_uniform() ? Shape{} : varying;
    case Wait::ballot: return operand(0).is_uniform() ? Shape{} : varying;
    default: return {};
  }
  bool is_uniform = true;
  for (const Value* input : instruction.operand_values()) {
    if (of(input).varies) return varying;
    is_uniform = is_uniform && of(input).stride == 0;
  }
  // Each lane has its own effect, and so its own result.
  if (instruction.mayHaveSideEffects() && !llvm::isa<llvm::LoadInst>(instruction)) return varying;
  const Shape unmodelled = is_uniform ? Shape{} : varying;
  if (instruction.getType()->isIntegerTy() && instruction.getType()->getIntegerBitWidth() > 64)
    return unmodelled;

  switch (instruction.getOpcode()) {
    case Instruction::Add: return sum(operand(0), operand(1));
    case Instruction::Sub: return sum(operand(0), product(operand(1), constant(-1)));
    case Instruction::Mul: return product(operand(0), operand(1));
    case Instruction::Shl: {
      const auto count = constant_of(instruction.getOperand(1));
      return count && *count < 64 ? product(operand(0), constant(std::uint64_t{1} << *count)) : unmodelled;
    }
    case Instruction::Or:
      if (llvm::cast<llvm::PossiblyDisjointInst>(instruction).isDisjoint() && !is_uniform)
        return sum(operand(0), operand(1));
      if (is_uniform)
        return {.known = std::min(operand(0).known, operand(1).known),
                .low = operand(0).low | operand(1).low};
      [[fallthrough]];
    case Instruction::And:
    case Instruction::Xor:
    case Instruction::LShr:
    case Instruction::AShr:
      return constant_of(instruction.getOperand(1)) ? derive_bits(instruction, is_guess) : unmodelled;
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::URem:
    case Instruction::SRem: return is_uniform ? unmodelled : derive_division(instruction, is_guess);
    case Instruction::Trunc:
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::PtrToInt:
    case Instruction::IntToPtr: return derive_cast(llvm::cast<llvm::CastInst>(instruction), is_guess);
    case Instruction::GetElementPtr: return derive_address(llvm::cast<llvm::GetElementPtrInst>(instruction));
    case Instruction::ICmp:
      return is_uniform ? unmodelled : derive_comparison(llvm::cast<llvm::ICmpInst>(instruction));
    case Instruction::Select:
      return operand(0).is_uniform() ? derive_merge({instruction.op_begin() + 1, instruction.op_end()})
                                     : varying;
    // What was poison may now have any bits.
    case Instruction::Freeze: return {.stride = operand(0).stride};
    default: return unmodelled;
  }
}

Shape Shapes::derive_merge(llvm::ArrayRef<llvm::Use> inputs) const {
  std::optional<Shape> result;
  for (const Value* input : inputs) {
    if (llvm::isa<llvm::UndefValue>(input) || (llvm::isa<Instruction>(input) && !shapes_.contains(input)))
      continue;
    result = result ? meet(*result, of(input)) : of(input);
  }
  return result.value_or(Shape{});
}

Shape Shapes::derive_address(const llvm::GetElementPtrInst& address) const {
  Shape result = of(address.getPointerOperand());
  for (auto step = llvm::gep_type_begin(address); step != llvm::gep_type_end(address); ++step) {
    const Shape index = of(step.getOperand());
    if (index.stride == 0) continue;
    if (!step.getOperand()->getType()->isIntegerTy(64)) return varying;
    result = sum(result, product(index, constant(step.getSequentialElementStride(address.getDataLayout()))));
  }
  return result;
}

Shape Shapes::derive_cast(const llvm::CastInst& cast, bool& is_guess) const {
  Shape shape = of(cast.getOperand(0));
  if (cast.getOpcode() == Instruction::IntToPtr && !cast.getSrcTy()->isIntegerTy(64))
    return shape.stride == 0 ? Shape{} : varying;
  if (!llvm::isa<llvm::SExtInst, llvm::ZExtInst>(cast)) return shape;
  const unsigned bits = cast.getSrcTy()->getIntegerBitWidth();
  const bool is_exact = differing_bits(shape).value_or(64) < bits || is_private(cast);
  // A first lane that is surely not negative is the same in any width.
  if (shape.known < 64 || shape.low >> (bits - 1) != 0) shape.known = std::min(shape.known, bits);
  if (shape.stride == 0 || is_exact) return shape;
  is_guess = true;
  return guesses_ != Guesses::none && bits >= min_guessed_bits ? shape : varying;
}

/// The second operand is a constant.
Shape Shapes::derive_bits(const Instruction& instruction, bool& is_guess) const {
  const Shape input = of(instruction.getOperand(0));
  const std::uint64_t number = *constant_of(instruction.getOperand(1));
  const unsigned differing = differing_bits(input).value_or(64);
  const std::uint64_t touched = number & low_mask(differing);
  const bool may_guess = guesses_ != Guesses::none;
  Shape result = input;
  switch (instruction.getOpcode()) {
    case Instruction::And:
      result.low &= number;
      if (result.known < 64) result.known += std::countr_zero(number >> result.known);
      if (differing < 64 && touched == 0) result.stride = 0;
      if (differing < 64 && (touched == 0 || touched == low_mask(differing))) return result;
      is_guess = true;
      return may_guess && llvm::isMask_64(number) && number >= low_mask(min_guessed_bits) &&
                     static_cast<std::uint64_t>(std::abs(input.stride)) * width_ <= number
                 ? result
                 : varying;
    case Instruction::Or: result.low |= number; return differing < 64 && touched == 0 ? result : varying;
    case Instruction::Xor:
      if (llvm::cast<llvm::ConstantInt>(instruction.getOperand(1))->isMinusOne())
        return sum(product(input, constant(-1)), constant(-1));
      result.low ^= number;
      return differing < 64 && touched == 0 ? result : varying;
    default:
      const unsigned bits = instruction.getType()->getIntegerBitWidth();
      if (number >= bits) return input.stride == 0 ? Shape{} : varying;
      const unsigned known = std::min(input.known, bits);
      result.known = known - std::min<unsigned>(known, number);
      result.low >>= number;
      result.stride = differing <= number ? 0 : input.stride >> number;
      if (differing <= number) return result;
      is_guess = differing >= bits;
      return (input.stride & low_mask(number)) == 0 && (may_guess || !is_guess) ? result : varying;
  }
}

Shape Shapes::derive_division(const Instruction& instruction, bool& is_guess) const {
  const Shape input = of(instruction.getOperand(0)), divisor = of(instruction.getOperand(1));
  if (!divisor.is_uniform() || input.stride < 0) return varying;
  const unsigned opcode = instruction.getOpcode();
  const bool is_unsigned = opcode == Instruction::UDiv || opcode == Instruction::URem;
  if (differing_bits(input).value_or(65) <= zeros_of(divisor)) {
    // The lanes share a quotient, unless they are negative.
    is_guess = !is_unsigned;
    if (is_guess && guesses_ == Guesses::none) return varying;
  } else {
    // Under a small divisor most gangs would break up.
    const bool is_small =
        divisor.known == 64 && divisor.low < static_cast<std::uint64_t>(input.stride) * width_ * 8;
    if (guesses_ != Guesses::same_quotient || is_small) return varying;
    is_guess = true;
  }
  if (opcode == Instruction::UDiv || opcode == Instruction::SDiv) return {};
  return {.stride = input.stride, .known = std::min(input.known, zeros_of(divisor)), .low = input.low};
}

/// A bound that falls between gangs, such as that of `threadIdx.x < 32`, parts no lanes.
Shape Shapes::derive_comparison(const llvm::ICmpInst& compare) const {
  const Shape bound = of(compare.getOperand(1));
  const unsigned differing = differing_bits(of(compare.getOperand(0))).value_or(65);
  if (!compare.isRelational() || !bound.is_uniform() || differing > bound.known ||
      differing >= compare.getOperand(0)->getType()->getScalarSizeInBits())
    return varying;
  const bool excludes_bound =
      llvm::ICmpInst::isLT(compare.getPredicate()) || llvm::ICmpInst::isGE(compare.getPredicate());
  return (bound.low & low_mask(differing)) == (excludes_bound ? 0 : low_mask(differing)) ? Shape{} : varying;
}

}  // namespace hone::backend::cpu
