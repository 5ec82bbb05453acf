// Readies a thread function for the vectorizer. A bounds check would become masked loads and stores,
// which on some CPUs are slower than scalar code, and an index that may wrap would need a check of its
// own. Most rows of threads pass every check, and that can be told from a row's two ends; so those rows
// run a copy with the checks removed.
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/strides.h"

namespace hone::backend::cpu {
namespace {

using llvm::Value;

/// Threads that meet at no barrier may run in any order, so nothing need be known of how pointers overlap.
/// But each must keep the order of its own accesses, which the vectorizer changes when it combines
/// strided ones.
bool is_parallel(const llvm::Function& thread, const Strides& strides) {
  return llvm::all_of(llvm::instructions(thread), [&](const llvm::Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory() || llvm::isa<llvm::NoAliasScopeDeclInst>(instruction))
      return true;
    const Value* address = llvm::getLoadStorePointerOperand(&instruction);
    const std::optional<std::int64_t> stride = address != nullptr ? strides.of(address) : std::nullopt;
    if (!stride) return false;
    llvm::Type* type =
        llvm::isa<llvm::LoadInst>(instruction) ? instruction.getType() : instruction.getOperand(0)->getType();
    return *stride == 0 ||
           static_cast<std::uint64_t>(std::abs(*stride)) == thread.getDataLayout().getTypeAllocSize(type);
  });
}

/// Rewrites a copy of a thread function into its interior version. A new first block gets all that the
/// threads share, and the condition under which the rewriting is right.
class Interior {
 public:
  explicit Interior(llvm::Function& copy)
      : function_(copy),
        strides_(copy),
        index_(copy.getArg(thread_index)),
        ahead_(copy.getEntryBlock().splitBasicBlockBefore(copy.getEntryBlock().begin())->getTerminator()),
        condition_(ahead_.getTrue()) {}

  void rewrite() {
    const llvm::PostDominatorTree joins(function_);
    std::vector<llvm::Instruction*> widenings;
    for (llvm::Instruction& instruction : llvm::instructions(function_)) {
      if (is_widening(&instruction)) widenings.push_back(&instruction);
    }
    for (llvm::Instruction* widening : widenings) replacements_[widening] = at_thread(widening);
    for (llvm::BasicBlock& block : function_) {
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
      if (branch == nullptr || !branch->isConditional()) continue;
      // A bounds check skips work: expect the way that does not go straight to where both ways join.
      for (const bool taken : {true, false}) {
        const llvm::BasicBlock* other = branch->getSuccessor(taken ? 1 : 0);
        if (joins.dominates(other, &block)) {
          expect(branch->getCondition(), taken);
          break;
        }
      }
    }
    for (const auto& [value, replacement] : replacements_) value->replaceAllUsesWith(replacement);
  }

  /// A function of the first block alone, which returns the condition.
  llvm::Function* extract_condition() const {
    auto* type = llvm::FunctionType::get(condition_->getType(), function_.getFunctionType()->params(), false);
    llvm::Function* test =
        llvm::Function::Create(type, function_.getLinkage(), "hone.is_interior", function_.getParent());
    llvm::ValueToValueMapTy copies;
    for (unsigned i = 0; i < thread_parameters; ++i) copies[function_.getArg(i)] = test->getArg(i);
    llvm::BasicBlock* block = llvm::CloneBasicBlock(&function_.getEntryBlock(), copies, "", test);
    block->getTerminator()->eraseFromParent();
    llvm::IRBuilder<>(block).CreateRet(condition_);
    llvm::remapInstructionsInBlocks({block}, copies);
    return test;
  }

 private:
  /// A value in thread 0. The constant is kept apart, so that `i` and `i + 256` share one base.
  struct Start {
    Value* base;
    llvm::APInt offset;
  };

  bool varies(const Value* value) const { return strides_.of(value).value_or(0) != 0; }
  bool is_widening(const Value* value) const {
    return llvm::isa<llvm::SExtInst, llvm::ZExtInst>(value) && varies(value) &&
           value->getType()->isIntegerTy(64);
  }
  void require(Value* condition) { condition_ = ahead_.CreateAnd(condition, condition_); }

  Value* first(Value* value) {
    if (!value->getType()->isIntegerTy()) return start(value).base;
    const Start known = start(value);
    return ahead_.CreateAdd(known.base, ahead_.getInt(known.offset));
  }

  Value* advance(Value* first_value, std::int64_t stride) {
    llvm::Type* type = first_value->getType();
    return ahead_.CreateAdd(first_value, ahead_.CreateMul(ahead_.CreateZExt(index_, type),
                                                          llvm::ConstantInt::getSigned(type, stride)));
  }
  Value* at_thread(Value* value) { return advance(first(value), *strides_.of(value)); }

  Start start(Value* value) {
    if (const auto known = starts_.find(value); known != starts_.end()) return known->second;
    return starts_[value] = compute_start(value);
  }

  Start compute_start(Value* value) {
    const llvm::APInt zero(value->getType()->isIntegerTy() ? value->getType()->getIntegerBitWidth() : 1, 0);
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (value == index_) return {ahead_.getInt32(0), zero};
    if (auto* constant = llvm::dyn_cast<llvm::ConstantInt>(value);
        constant != nullptr && value->getType()->isIntegerTy()) {
      return {ahead_.getInt(zero), constant->getValue()};
    }
    if (instruction == nullptr)
      return {llvm::isa<llvm::UndefValue>(value) ? ahead_.CreateFreeze(value) : value, zero};
    if (is_widening(value)) return widen(*llvm::cast<llvm::CastInst>(value));

    using namespace llvm::PatternMatch;
    if (Value* left = nullptr, *right = nullptr;
        value->getType()->isIntegerTy() && match(value, m_AddLike(m_Value(left), m_Value(right)))) {
      const Start one = start(left), other = start(right);
      return {ahead_.CreateAdd(one.base, other.base), one.offset + other.offset};
    }
    // The copy runs even where the original would not have, so it may promise nothing.
    llvm::SmallVector<Value*> operands;
    for (Value* operand : instruction->operand_values()) operands.push_back(first(operand));
    llvm::Instruction* copy = ahead_.Insert(instruction->clone());
    for (unsigned i = 0; i < operands.size(); ++i) copy->setOperand(i, operands[i]);
    copy->dropPoisonGeneratingAnnotations();
    copy->dropUBImplyingAttrsAndMetadata();
    const bool is_defined =
        llvm::isa<llvm::LoadInst>(copy) || !llvm::canCreateUndefOrPoison(llvm::cast<llvm::Operator>(copy));
    return {is_defined ? copy : ahead_.CreateFreeze(copy), zero};
  }

  /// Does the sum in 64 bits instead, provided that at both ends of the row it fits in 32.
  Start widen(llvm::CastInst& cast) {
    const Start narrow = start(cast.getOperand(0));
    const Start wide{ahead_.CreateCast(cast.getOpcode(), narrow.base, cast.getType()),
                     narrow.offset.sext(64)};
    Value* begin = ahead_.CreateAdd(wide.base, ahead_.getInt(wide.offset));
    const std::int64_t stride = *strides_.of(&cast);
    Value* end = advance(begin, stride);
    const bool is_signed = llvm::isa<llvm::SExtInst>(cast);
    require(ahead_.CreateICmpSGE(stride > 0 ? begin : end, ahead_.getInt64(is_signed ? INT32_MIN : 0)));
    require(
        ahead_.CreateICmpSLE(stride > 0 ? end : begin, ahead_.getInt64(is_signed ? INT32_MAX : UINT32_MAX)));
    return wide;
  }

  void expect(Value* condition, bool outcome) {
    using namespace llvm::PatternMatch;
    Value *left = nullptr, *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) return expect(left, !outcome);
    if (outcome ? match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))
                : match(condition, m_LogicalOr(m_Value(left), m_Value(right)))) {
      expect(left, outcome);
      return expect(right, outcome);
    }
    auto* compare = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (compare != nullptr && compare->isRelational() && !replacements_.contains(compare))
      expect(*compare, outcome);
  }

  /// An index that does not wrap is monotonic, so the end of the row that is nearer the bound decides.
  void expect(llvm::ICmpInst& compare, bool outcome) {
    Value *index = compare.getOperand(0), *bound = compare.getOperand(1);
    llvm::CmpInst::Predicate holds = outcome ? compare.getPredicate() : compare.getInversePredicate();
    if (varies(bound)) {
      std::swap(index, bound);
      holds = llvm::CmpInst::getSwappedPredicate(holds);
    }
    if (!index->getType()->isIntegerTy() || !varies(index) || strides_.of(bound) != 0) return;
    Value *least = first(index), *greatest = at_thread(index);
    if (*strides_.of(index) < 0) std::swap(least, greatest);
    require(compare.isSigned() ? ahead_.CreateICmpSLE(least, greatest)
                               : ahead_.CreateICmpULE(least, greatest));
    const bool is_upper_bound = llvm::ICmpInst::isLT(holds) || llvm::ICmpInst::isLE(holds);
    require(ahead_.CreateICmp(holds, is_upper_bound ? greatest : least, first(bound)));
    replacements_[&compare] = ahead_.getInt1(outcome);
  }

  llvm::Function& function_;
  Strides strides_;
  Value* index_;
  llvm::IRBuilder<> ahead_;
  Value* condition_;
  llvm::DenseMap<Value*, Start> starts_;
  llvm::MapVector<Value*, Value*> replacements_;
};

/// Not with a loop of the thread's own, a call, or an access that must stay apart; nor with a local array,
/// which the lanes would share.
bool may_vectorize(const llvm::Function& thread) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> loops;
  llvm::FindFunctionBackedges(thread, loops);
  return loops.empty() && llvm::none_of(llvm::instructions(thread), [](const llvm::Instruction& instruction) {
           const bool is_call =
               llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction);
           return is_call || instruction.isAtomic() || instruction.isVolatile() ||
                  llvm::isa<llvm::AllocaInst>(instruction);
         });
}

}  // namespace

Piece make_piece(llvm::Function& thread) {
  Piece piece{.general = &thread};
  if (!may_vectorize(thread)) return piece;
  piece.is_parallel = is_parallel(thread, Strides(thread));
  llvm::ValueToValueMapTy copies;
  piece.interior = llvm::CloneFunction(&thread, copies);
  Interior interior(*piece.interior);
  interior.rewrite();
  piece.is_interior = interior.extract_condition();
  return piece;
}

}  // namespace hone::backend::cpu
