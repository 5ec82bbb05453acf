// Loops that stride over the grid. A thread that ran all its rounds at once would use a sliver of each page,
// and the next would find none of them in the cache. So all threads run one round before any runs the next.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using namespace llvm::PatternMatch;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr std::uint64_t max_locals_bytes = 256;

bool is_wait(const Instruction& instruction) { return wait_of(instruction) != Wait::nothing; }

/// What each round adds to a phi of the loop's head, if that is always the same; in bytes or elements for a
/// pointer.
Value* step_of(llvm::PHINode& counter, const llvm::Loop& loop) {
  Value *next = counter.getIncomingValueForBlock(loop.getLoopLatch()), *step = nullptr;
  const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(next);
  if (address != nullptr && address->getPointerOperand() == &counter && address->getNumIndices() == 1)
    step = address->getOperand(1);
  else if (!match(next, m_c_Add(m_Specific(&counter), m_Value(step))))
    return nullptr;
  return loop.isLoopInvariant(step) ? step : nullptr;
}

bool strides_over_grid(const llvm::Loop& loop) {
  return loop.isLoopSimplifyForm() && llvm::any_of(loop.getHeader()->phis(), [&](llvm::PHINode& counter) {
           const Value* step = step_of(counter, loop);
           return step != nullptr && derives_from(step, grid_extent) &&
                  derives_from(counter.getIncomingValueForBlock(loop.getLoopPreheader()), thread_index);
         });
}

/// Threads that take turns each keep their own.
bool has_few_locals(const llvm::Function& thread) {
  std::uint64_t bytes = 0;
  for (const Instruction& instruction : llvm::instructions(thread)) {
    const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local == nullptr) continue;
    if (!local->isStaticAlloca() || local->getAlign() > max_locals_bytes) return false;
    bytes += *local->getAllocationSize(thread.getDataLayout());
  }
  return bytes <= max_locals_bytes;
}

/// Whether a round needs nothing from the one before but counters, and the thread does nothing else.
bool has_no_state(const llvm::Function& thread, const llvm::Loop& loop) {
  return thread.getArg(shared_memory)->use_empty() && loop.getExitingBlock() == loop.getLoopLatch() &&
         llvm::all_of(loop.getHeader()->phis(),
                      [&](llvm::PHINode& phi) { return step_of(phi, loop) != nullptr; }) &&
         llvm::none_of(llvm::instructions(thread),
                       [&](const Instruction& instruction) {
                         if (is_wait(instruction) || llvm::isa<llvm::AllocaInst>(instruction)) return true;
                         const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
                         if (loop.contains(&instruction) ||
                             (call != nullptr &&
                              call->getIntrinsicID() == llvm::Intrinsic::experimental_noalias_scope_decl))
                           return false;
                         return instruction.mayHaveSideEffects() ||
                                (instruction.mayReadFromMemory() &&
                                 !instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load));
                       }) &&
         loop.getExitBlock()->phis().empty();
}

/// Whether it is a product of extents and positive constants, and so does not count down by wrapping.
bool is_positive(const Value* step) {
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(step))
    return number->getValue().isStrictlyPositive();
  if (const auto* parameter = llvm::dyn_cast<llvm::Argument>(step))
    return parameter->getArgNo() >= grid_extent && parameter->getArgNo() < thread_rank;
  const auto* product = llvm::dyn_cast<Instruction>(step);
  return product != nullptr &&
         llvm::is_contained<unsigned>(
             {Instruction::Mul, Instruction::Shl, Instruction::ZExt, Instruction::SExt},
             product->getOpcode()) &&
         llvm::all_of(product->operand_values(), is_positive);
}

/// Whether `start + round * step` is below `bound`. Unlike the counter it cannot wrap, so once false it stays
/// so.
Value* is_below(Value* start, Value* round, Value* step, Value* bound, bool is_signed,
                llvm::IRBuilder<>& builder) {
  llvm::Type* type = start->getType();
  const unsigned bits = type->getIntegerBitWidth();
  llvm::Type* wide = builder.getIntNTy(bits <= 32 ? 64 : 128);
  Value* limit =
      builder.CreateSub(builder.CreateIntCast(bound, wide, is_signed),
                        builder.CreateMul(builder.CreateZExt(round, wide), builder.CreateZExt(step, wide)));
  Value* least = builder.CreateIntCast(
      builder.getInt(is_signed ? llvm::APInt::getSignedMinValue(bits) : llvm::APInt::getZero(bits)), wide,
      is_signed);
  limit = builder.CreateTrunc(builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, limit, least), type);
  return is_signed ? builder.CreateICmpSLT(start, limit) : builder.CreateICmpULT(start, limit);
}

/// Has the thread run only the round that its block names, and ask for another if it has one.
bool run_by_rounds(llvm::Function& thread, const llvm::Loop& loop) {
  BasicBlock *before = loop.getLoopPreheader(), *header = loop.getHeader(), *latch = loop.getLoopLatch(),
             *exit = loop.getExitBlock();
  auto* back = llvm::cast<llvm::BranchInst>(latch->getTerminator());
  auto* test = llvm::dyn_cast<llvm::ICmpInst>(back->getCondition());
  if (test == nullptr || !test->getOperand(0)->getType()->isIntegerTy() ||
      test->getOperand(0)->getType()->getIntegerBitWidth() > 64)
    return false;
  const auto goes_on = back->getSuccessor(0) == header ? test->getPredicate() : test->getInversePredicate();
  const auto counter = llvm::find_if(header->phis(), [&](llvm::PHINode& phi) {
    return phi.getIncomingValueForBlock(latch) == test->getOperand(0);
  });
  if (!llvm::ICmpInst::isLT(goes_on) || !loop.isLoopInvariant(test->getOperand(1)) ||
      counter == header->phis().end() || !is_positive(step_of(*counter, loop)))
    return false;

  llvm::IRBuilder<> builder(before->getTerminator());
  const auto field = [&](std::size_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), thread.getArg(block_state), offset);
  };
  llvm::LoadInst* round = builder.CreateLoad(builder.getInt64Ty(), field(offsetof(Block, round)));
  round->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(thread.getContext(), {}));
  // The first round is run untested, and the counter may wrap after it.
  Value* stride = step_of(*counter, loop);
  Value* is_due = is_below(builder.CreateAdd(counter->getIncomingValueForBlock(before), stride),
                           builder.CreateSub(round, builder.getInt64(1)), stride, test->getOperand(1),
                           test->isSigned(), builder);
  is_due = builder.CreateLogicalOr(builder.CreateIsNull(round), is_due);
  std::vector<std::pair<llvm::PHINode*, Value*>> values;
  for (llvm::PHINode& phi : header->phis()) {
    Value *start = phi.getIncomingValueForBlock(before), *step = step_of(phi, loop);
    Value* distance = builder.CreateMul(builder.CreateZExtOrTrunc(round, step->getType()), step);
    const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(phi.getIncomingValueForBlock(latch));
    values.emplace_back(&phi, address != nullptr
                                  ? builder.CreateGEP(address->getSourceElementType(), start, distance)
                                  : builder.CreateAdd(start, distance));
  }
  builder.CreateCondBr(is_due, header, exit)->getNextNode()->eraseFromParent();
  for (const auto& [phi, value] : values) {
    phi->replaceAllUsesWith(value);
    phi->eraseFromParent();
  }
  builder.SetInsertPoint(BasicBlock::Create(thread.getContext(), "", &thread, exit));
  builder.CreateStore(builder.getInt32(1), field(offsetof(Block, wants_round)));
  builder.CreateBr(exit);
  back->replaceSuccessorWith(header, builder.GetInsertBlock());
  back->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  return true;
}

}  // namespace

bool interleave_rounds(llvm::Function& thread) {
  if (!has_few_locals(thread)) return false;
  const llvm::DominatorTree dominators(thread);
  const llvm::LoopInfo loops(dominators);
  std::vector<const llvm::Loop*> striding;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (!strides_over_grid(*loop)) continue;
    if (loops.getTopLevelLoops().size() == 1 && loop->isOutermost() && has_no_state(thread, *loop) &&
        run_by_rounds(thread, *loop))
      return true;
    const auto waits = [](const BasicBlock* block) { return llvm::any_of(*block, is_wait); };
    if (loop->isInnermost() && llvm::none_of(loop->blocks(), waits)) striding.push_back(loop);
  }
  for (const llvm::Loop* loop : striding) insert_on_back_edges(Wait::turn, *loop);
  return !striding.empty();
}

}  // namespace hone::backend::cpu
