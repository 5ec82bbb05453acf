// Loops that stride over the grid or the block. A thread that ran all its rounds at once would use a sliver
// of each page, and the next would find none of them in the cache. So all threads run one round before any
// runs the next.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "backends/cpu/compiler/analyses.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/stateless_loop.h"
#include "backends/cpu/compiler/strides.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr std::uint64_t max_locals_bytes = 256;
/// The optimizer may hide the strides that a loop was kept for.
constexpr const char* kept_mark = "hone.rounds";

bool is_kept(const llvm::Loop& loop) { return llvm::getBooleanLoopAttribute(&loop, kept_mark); }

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

/// Where threads keep values between rounds, a turn costs more than a round. But each round of a turn is a
/// stream through each array, and a processor follows about eight.
unsigned rounds_per_turn(const llvm::Loop& loop) {
  llvm::SmallPtrSet<const Value*, 4> streams;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& access : *block) {
      const Value* address = llvm::getLoadStorePointerOperand(&access);
      if (address != nullptr && !is_private(access) && !loop.isLoopInvariant(address))
        streams.insert(address->stripInBoundsConstantOffsets());
    }
  }
  return streams.size() <= 1 ? 8 : 4;
}

/// Has the thread run only `current_round` of the loop, and ask for another if it has one. What follows the
/// loop is run in the round that leaves it.
class RoundCutter {
 public:
  RoundCutter(const llvm::Loop& loop, const StatelessLoop& parts, llvm::ScalarEvolution& evolution)
      : loop_(loop),
        parts_(parts),
        evolution_(evolution),
        thread_(*loop.getHeader()->getParent()),
        round_(thread_.getArg(current_round)),
        builder_(loop.getLoopPreheader()->getTerminator()),
        expander_(evolution, thread_.getDataLayout(), "", false) {}

  void cut() {
    BasicBlock *header = loop_.getHeader(), *latch = loop_.getLoopLatch();
    for (llvm::PHINode& phi : header->phis()) replacements_.emplace_back(&phi, value_in_round(phi));
    Value* is_due = nullptr;
    for (const StatelessLoop::Test& test : parts_.tests) {
      Value* has_passed = replace_test(test);
      is_due = is_due != nullptr ? builder_.CreateLogicalAnd(is_due, has_passed) : has_passed;
    }
    expander_.clear();
    for (const auto& [original, value] : replacements_) original->replaceAllUsesWith(value);
    for (llvm::PHINode& phi : llvm::make_early_inc_range(header->phis())) phi.eraseFromParent();

    BasicBlock* end = add_end();
    if (is_due != nullptr) builder_.CreateCondBr(is_due, header, end)->getNextNode()->eraseFromParent();
    if (parts_.missed_exit) fail_if_wrapped(parts_.missed_exit->first, parts_.missed_exit->second);
    for (BasicBlock* block : parts_.before) {
      for (BasicBlock* next : llvm::SetVector<BasicBlock*>(llvm::succ_begin(block), llvm::succ_end(block))) {
        if (next != header && next != end && !llvm::is_contained(parts_.before, next))
          take_once(block, next, end);
      }
    }
    builder_.SetInsertPoint(BasicBlock::Create(thread_.getContext(), "", &thread_, end));
    builder_.CreateStore(builder_.getInt32(1), thread_.getArg(round_request));
    builder_.CreateBr(end);
    latch->getTerminator()->replaceSuccessorWith(header, builder_.GetInsertBlock());
    latch->getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  }

 private:
  Value* expand(const llvm::SCEV* expression) {
    return expander_.expandCodeFor(expression, expression->getType(), builder_.GetInsertPoint());
  }

  Value* value_in_round(llvm::PHINode& counter) {
    Value* start = counter.getIncomingValueForBlock(loop_.getLoopPreheader());
    Value* next = counter.getIncomingValueForBlock(loop_.getLoopLatch());
    if (loop_.isLoopInvariant(next)) return builder_.CreateSelect(builder_.CreateIsNull(round_), start, next);
    Value* step = expand(evolution_.getSCEV(&counter)->operands()[1]);
    Value* distance = builder_.CreateMul(builder_.CreateZExtOrTrunc(round_, step->getType()), step);
    return start->getType()->isPointerTy() ? builder_.CreatePtrAdd(start, distance)
                                           : builder_.CreateAdd(start, distance);
  }

  /// `start + steps * step < bound` becomes `start < bound - steps * step`, which cannot wrap, and so stays
  /// false once it is. Returns whether it held in the round before.
  Value* replace_test(const StatelessLoop::Test& test) {
    const auto below = test.is_signed ? llvm::ICmpInst::ICMP_SLT : llvm::ICmpInst::ICMP_ULT;
    const llvm::SCEV* before = evolution_.getMinusSCEV(test.counter->getStart(), test.counter->getOperand(1));
    // A `for` loop has passed it one step ahead of the first round, so steps can be counted from there.
    // Otherwise the first round is run untested, and the counter may wrap after it.
    const bool is_tested_first =
        parts_.conditions == 1 &&
        evolution_.isLoopEntryGuardedByCond(&loop_, below, before, evolution_.getSCEV(test.bound));
    Value *start = expand(is_tested_first ? before : test.counter->getStart()),
          *step = expand(test.counter->getOperand(1));
    const auto limit_after = [&](std::int64_t more) {
      return limit_of(test, step,
                      builder_.CreateAdd(round_, builder_.getInt64(more - (is_tested_first ? 0 : 1))));
    };
    // A gang that needs all its lanes' outcomes then works them out only where it does.
    replacements_.emplace_back(
        test.comparison, llvm::IRBuilder<>(test.comparison)
                             .CreateICmp(test.outcome ? below : llvm::ICmpInst::getInversePredicate(below),
                                         start, limit_after(1)));
    Value* has_passed = builder_.CreateICmp(below, start, limit_after(0));
    return is_tested_first ? has_passed : builder_.CreateLogicalOr(builder_.CreateIsNull(round_), has_passed);
  }

  /// The bound less so many steps, or else the least value of its type.
  Value* limit_of(const StatelessLoop::Test& test, Value* step, Value* steps) {
    const unsigned bits = step->getType()->getIntegerBitWidth();
    llvm::Type* wide = builder_.getIntNTy(2 * bits);
    Value* limit = builder_.CreateSub(
        builder_.CreateIntCast(test.bound, wide, test.is_signed),
        builder_.CreateMul(builder_.CreateZExt(steps, wide), builder_.CreateZExt(step, wide)));
    Value* least = builder_.CreateIntCast(
        builder_.getInt(test.is_signed ? llvm::APInt::getSignedMinValue(bits) : llvm::APInt::getZero(bits)),
        wide, test.is_signed);
    return builder_.CreateTrunc(builder_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, limit, least),
                                step->getType());
  }

  /// The thread would have begun anew from the least index, which rounds cannot follow.
  void fail_if_wrapped(BasicBlock* from, BasicBlock* to) {
    const StatelessLoop::Test& test = parts_.tests[0];
    builder_.SetInsertPoint(BasicBlock::Create(thread_.getContext(), "", &thread_, to));
    BasicBlock* failure = builder_.GetInsertBlock();
    const llvm::FunctionCallee fail =
        thread_.getParent()->getOrInsertFunction(fail_symbol, builder_.getVoidTy(), builder_.getPtrTy());
    builder_.CreateCall(
        fail, builder_.CreateGlobalString(
                  users_line(*test.comparison) +
                  ": the index of this loop overflows before it reaches its bound; give it 64 bits"));
    builder_.CreateUnreachable();
    insert_gate(from, to);
    Value* outcome = builder_.Insert(test.comparison->clone());
    builder_.CreateCondBr(outcome, test.outcome ? failure : to, test.outcome ? to : failure);
  }

  /// Leaves the builder in a new block on that edge.
  void insert_gate(BasicBlock* from, BasicBlock* to) {
    builder_.SetInsertPoint(BasicBlock::Create(thread_.getContext(), "", &thread_, to));
    from->getTerminator()->replaceSuccessorWith(to, builder_.GetInsertBlock());
    to->replacePhiUsesWith(from, builder_.GetInsertBlock());
  }

  /// A block that only returns.
  BasicBlock* add_end() {
    for (BasicBlock& block : thread_) {
      if (!llvm::isa<llvm::ReturnInst>(block.getTerminator())) continue;
      return block.size() == 1 ? &block : block.splitBasicBlock(block.getTerminator());
    }
    BasicBlock* end = BasicBlock::Create(thread_.getContext(), "", &thread_);
    llvm::IRBuilder<>(end).CreateRet(builder_.getInt32(finished));
    return end;
  }

  /// A thread that goes round the loop, rather than through it, does so in the first round.
  void take_once(BasicBlock* from, BasicBlock* to, BasicBlock* end) {
    insert_gate(from, to);
    builder_.CreateCondBr(builder_.CreateIsNull(round_), to, end);
  }

  const llvm::Loop& loop_;
  const StatelessLoop& parts_;
  llvm::ScalarEvolution& evolution_;
  llvm::Function& thread_;
  Value* round_;
  llvm::IRBuilder<> builder_;
  llvm::SCEVExpander expander_;
  std::vector<std::pair<Instruction*, Value*>> replacements_;
};

bool cut_into_rounds(const llvm::Loop& loop, Analyses& analyses) {
  const std::optional<StatelessLoop> parts =
      StatelessLoop::find(loop, analyses.evolution, analyses.dominators);
  if (parts) RoundCutter(loop, *parts, analyses.evolution).cut();
  return parts.has_value();
}

/// The first that can be.
bool cut_loop_over_block(Analyses& analyses) {
  for (const llvm::Loop* loop : analyses.loops) {
    if ((is_kept(*loop) || strides_over_block(*loop, analyses.evolution)) && cut_into_rounds(*loop, analyses))
      return true;
  }
  return false;
}

}  // namespace

bool keep_for_rounds(llvm::Loop& loop, llvm::ScalarEvolution& evolution,
                     const llvm::DominatorTree& dominators) {
  if (is_kept(loop)) return true;
  if (loop.getHeader()->getParent()->getName() != thread_name || !loop.isOutermost() ||
      !strides_over_block(loop, evolution) || !StatelessLoop::find(loop, evolution, dominators))
    return false;
  loop.setLoopAlreadyUnrolled();
  llvm::addStringMetadataToLoop(&loop, kept_mark, 1);
  return true;
}

void interleave_rounds(llvm::Function& thread, StateMachine& machine) {
  if (!has_few_locals(thread)) return;
  Analyses analyses(thread);
  llvm::SmallVector<llvm::Loop*, 4> striding = analyses.loops.getLoopsInPreorder();
  llvm::erase_if(striding, [](const llvm::Loop* loop) { return !strides_over_grid(*loop); });
  if (striding.empty()) {
    if (machine.gang_size != 1 && cut_loop_over_block(analyses)) machine.order = Order::rounds;
    return;
  }
  const bool is_alone = llvm::all_of(
      striding, [&](const llvm::Loop* loop) { return striding[0]->contains(loop) || is_tail(*loop); });
  machine.takes_turns = is_alone && cut_into_rounds(*striding[0], analyses);
  if (machine.takes_turns) return;
  for (const llvm::Loop* loop : striding) {
    const auto waits = [](const BasicBlock* block) {
      return llvm::any_of(*block, [](const Instruction& inner) { return wait_of(inner) != Wait::nothing; });
    };
    if (!loop->isInnermost() || llvm::any_of(loop->blocks(), waits)) continue;
    insert_on_back_edges(Wait::turn, *loop, rounds_per_turn(*loop));
    machine.takes_turns = true;
  }
}

}  // namespace hone::backend::cpu
