// Short loops in which a thread takes adjacent items: `if (first + k < n) y[first + k] = f(x[first + k])`. A
// gang can take those as records only if no test and no store comes between them. So the loop gets a twin for
// threads whose items are all in bounds, which has no such tests and leaves its stores to the end.
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "backends/cpu/compiler/analyses.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/strides.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::SCEV;
using llvm::Value;

/// Each two accesses that may overlap cost a test.
constexpr std::size_t max_overlaps = 8;

bool is_local(const Instruction& access) {
  return llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(llvm::getLoadStorePointerOperand(&access)));
}

class Twin {
 public:
  Twin(llvm::Loop& loop, Analyses& analyses)
      : loop_(loop),
        analyses_(analyses),
        evolution_(analyses.evolution),
        trips_(evolution_.getSmallConstantMaxTripCount(&loop)),
        builder_(loop.getHeader()->getContext()),
        expander_(evolution_, loop.getHeader()->getDataLayout(), "", false) {}

  /// Returns whether it did. The analyses are stale then.
  bool make() {
    if (!study()) return false;
    BasicBlock* before = loop_.getLoopPreheader();
    builder_.SetInsertPoint(before->getTerminator());
    Value* suits = emit_condition();
    if (suits == nullptr) return false;
    llvm::SmallVector<Value*> targets;
    for (Instruction* store : stores_) targets.push_back(expand(span_of(*store)->start));
    expander_.clear();

    llvm::formLCSSA(loop_, analyses_.dominators, &analyses_.loops, &evolution_);
    BasicBlock* entrance =
        llvm::SplitBlock(before, before->getTerminator(), &analyses_.dominators, &analyses_.loops);
    llvm::SmallVector<BasicBlock*> blocks;
    const llvm::Loop* twin = llvm::cloneLoopWithPreheader(entrance, before, &loop_, copies_, "",
                                                          &analyses_.loops, &analyses_.dominators, blocks);
    llvm::remapInstructionsInBlocks(blocks, copies_);
    builder_.SetInsertPoint(before->getTerminator());
    builder_.CreateCondBr(suits, blocks[0], entrance)->getNextNode()->eraseFromParent();
    const std::vector<Instruction*> exits = join_exits();
    for (const Test& test : tests_)
      copies_[test.comparison]->replaceAllUsesWith(builder_.getInt1(test.outcome));
    for (const auto [store, target] : llvm::zip_equal(stores_, targets))
      put_off(*llvm::cast<llvm::StoreInst>(copies_[store]), target, *twin, exits);
    // It seldom runs; but local arrays become values only if every loop over them is unrolled.
    if (llvm::none_of(accesses_, [](const Instruction* access) { return is_local(*access); }))
      loop_.setLoopAlreadyUnrolled();
    return true;
  }

 private:
  /// It gives `outcome` in every round if `holds` for the last of them, and the index does not wrap before.
  struct Test {
    llvm::ICmpInst* comparison;
    bool outcome;
    llvm::CmpInst::Predicate holds;
    const SCEV* first;
    Value* bound;
  };
  /// What an access reaches in all the rounds.
  struct Span {
    const SCEV* start;
    std::uint64_t bytes;
    /// Or else it is the same in each round.
    bool advances;
  };

  /// Returns whether a twin can be made, and is of use.
  bool study() {
    if (trips_ < 2 || !loop_.isLoopSimplifyForm() || !is_short(loop_, trips_) ||
        (llvm::hasUnrollTransformation(&loop_) & llvm::TM_Disable) != 0)
      return false;
    note_aligned_counters();
    bool has_records = false;
    for (BasicBlock* block : loop_.blocks()) {
      for (Instruction& instruction : *block) {
        if (auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) note_test(*comparison);
        if (!instruction.mayHaveSideEffects() && !instruction.mayReadFromMemory()) continue;
        if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction) || is_ordered(instruction)) return false;
        accesses_.push_back(&instruction);
        if (is_local(instruction)) continue;
        const bool is_record = takes_adjacent_items(instruction, loop_, trips_, evolution_);
        has_records |= is_record;
        if (!llvm::isa<llvm::StoreInst>(instruction)) continue;
        if (!is_record || !span_of(instruction)) return false;
        stores_.push_back(&instruction);
      }
    }
    const auto will_be_straight = [&](const BasicBlock* block) {
      const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      return branch != nullptr && (branch->isUnconditional() || will_be_constant(branch->getCondition()));
    };
    return has_records && (!tests_.empty() || !stores_.empty()) &&
           llvm::all_of(loop_.blocks(), will_be_straight) && find_overlaps();
  }

  /// `4 * i + k` cannot wrap while `k` is below 4, which LLVM misses if `i` counts in an outer loop.
  void note_aligned_counters() {
    for (BasicBlock* block : loop_.blocks()) {
      for (Instruction& sum : *block) {
        if (!llvm::isa<llvm::BinaryOperator>(sum) || !sum.getType()->isIntegerTy(32)) continue;
        const llvm::SCEVAddRecExpr* counter = as_counter(evolution_.getSCEV(&sum), loop_);
        if (counter != nullptr && counter->getOperand(1)->isOne() &&
            evolution_.getMinTrailingZeros(counter->getStart()) >= llvm::Log2_32_Ceil(trips_))
          evolution_.setNoWrapFlags(const_cast<llvm::SCEVAddRecExpr*>(counter), SCEV::NoWrapMask);
      }
    }
  }

  /// In the twin, once that is unrolled.
  bool will_be_constant(Value* condition) const {
    using namespace llvm::PatternMatch;
    if (!has_few_terms(condition)) return false;
    Value *left = nullptr, *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) return will_be_constant(left);
    if (match(condition, m_LogicalOp(m_Value(left), m_Value(right))))
      return will_be_constant(left) && will_be_constant(right);
    if (llvm::any_of(tests_, [&](const Test& test) { return test.comparison == condition; })) return true;
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
    return comparison != nullptr && llvm::all_of(comparison->operands(), [&](Value* side) {
             return side->getType()->isIntegerTy() &&
                    !llvm::SCEVExprContains(evolution_.getSCEV(side), llvm::IsaPred<llvm::SCEVUnknown>);
           });
  }

  void note_test(llvm::ICmpInst& comparison) {
    const bool is_swapped = loop_.isLoopInvariant(comparison.getOperand(0));
    Value *index = comparison.getOperand(is_swapped ? 1 : 0),
          *bound = comparison.getOperand(is_swapped ? 0 : 1);
    const auto predicate = is_swapped ? comparison.getSwappedPredicate() : comparison.getPredicate();
    if (!comparison.isRelational() || !index->getType()->isIntegerTy() || !loop_.isLoopInvariant(bound))
      return;
    const auto* counter = as_counter(evolution_.getSCEV(index), loop_);
    // `k < 4` is the loop's own test, and `first + k > 0` mostly holds.
    if (counter == nullptr || !counter->getOperand(1)->isOne() ||
        llvm::isa<llvm::SCEVConstant>(counter->getStart()) || index->getType()->getIntegerBitWidth() < 8 ||
        evolution_.isKnownPredicate(llvm::CmpInst::ICMP_ULE, evolution_.getSCEV(bound),
                                    evolution_.getConstant(bound->getType(), trips_)))
      return;
    const bool outcome = llvm::ICmpInst::isLT(predicate) || llvm::ICmpInst::isLE(predicate);
    tests_.push_back({&comparison, outcome,
                      outcome ? predicate : llvm::CmpInst::getInversePredicate(predicate),
                      counter->getStart(), bound});
  }

  std::optional<Span> span_of(Instruction& access) const {
    const SCEV* address = evolution_.getSCEV(llvm::getLoadStorePointerOperand(&access));
    const std::uint64_t size = access.getDataLayout().getTypeAllocSize(llvm::getLoadStoreType(&access));
    const auto* counter = as_counter(address, loop_);
    const bool is_adjacent =
        counter != nullptr &&
        counter->getOperand(1) == evolution_.getConstant(counter->getOperand(1)->getType(), size);
    const Span span =
        is_adjacent ? Span{counter->getStart(), size * trips_, true} : Span{address, size, false};
    return evolution_.isLoopInvariant(span.start, &loop_) && expander_.isSafeToExpand(span.start)
               ? std::optional(span)
               : std::nullopt;
  }

  bool find_overlaps() {
    const llvm::Function& thread = *loop_.getHeader()->getParent();
    llvm::BasicAAResult objects(thread.getDataLayout(), thread, analyses_.library, analyses_.assumptions,
                                &analyses_.dominators);
    llvm::ScopedNoAliasAAResult scopes;
    llvm::AAResults aliases(analyses_.library);
    aliases.addAAResult(objects);
    aliases.addAAResult(scopes);
    const auto anywhere = [](const Instruction* access) {
      return llvm::MemoryLocation::getBeforeOrAfter(llvm::getLoadStorePointerOperand(access),
                                                    access->getAAMetadata());
    };
    for (Instruction* store : stores_) {
      for (Instruction* other : accesses_) {
        if (other == store || aliases.isNoAlias(anywhere(store), anywhere(other))) continue;
        if (is_local(*other) || !span_of(*other)) return false;
        overlaps_.emplace_back(store, other);
      }
    }
    return overlaps_.size() <= max_overlaps;
  }

  Value* expand(const SCEV* expression) {
    return expander_.expandCodeFor(expression, expression->getType(), builder_.GetInsertPoint());
  }

  /// Null if it would never hold.
  Value* emit_condition() {
    Value* all = builder_.getTrue();
    for (const auto& [store, other] : overlaps_) {
      const Span written = *span_of(*store), reached = *span_of(*other);
      const auto number = [&](const Span& span) {
        return evolution_.getPtrToIntExpr(span.start, builder_.getInt64Ty());
      };
      Value* ahead = expand(evolution_.getMinusSCEV(number(reached), number(written)));
      Value* is_apart =
          builder_.CreateICmpUGE(builder_.CreateAdd(ahead, builder_.getInt64(reached.bytes - 1)),
                                 builder_.getInt64(reached.bytes + written.bytes - 1));
      // Or in place: each item is read before it is written.
      if (llvm::isa<llvm::LoadInst>(other) && reached.bytes == written.bytes && reached.advances &&
          analyses_.dominators.dominates(other, store))
        is_apart = builder_.CreateOr(is_apart, builder_.CreateIsNull(ahead));
      if (is_apart == builder_.getFalse()) return nullptr;
      all = builder_.CreateAnd(is_apart, all);
    }
    for (const Test& test : tests_) {
      const unsigned bits = test.bound->getType()->getIntegerBitWidth();
      const bool is_signed = llvm::ICmpInst::isSigned(test.holds);
      const auto at_most = is_signed ? llvm::CmpInst::ICMP_SLE : llvm::CmpInst::ICMP_ULE;
      const llvm::APInt highest =
          (is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits)) - (trips_ - 1);
      Value* first = expand(test.first);
      if (!evolution_.isKnownPredicate(at_most, test.first, evolution_.getConstant(highest)))
        all = builder_.CreateAnd(builder_.CreateICmp(at_most, first, builder_.getInt(highest)), all);
      Value* last = builder_.CreateAdd(first, builder_.getIntN(bits, trips_ - 1));
      all = builder_.CreateAnd(builder_.CreateICmp(test.holds, last, test.bound), all);
    }
    return all;
  }

  /// Gives the twin a block of its own on each way out, and returns their ends.
  std::vector<Instruction*> join_exits() {
    llvm::SmallVector<llvm::Loop::Edge> edges;
    loop_.getExitEdges(edges);
    std::vector<Instruction*> ends;
    for (const auto& [from, to] : edges) {
      builder_.SetInsertPoint(BasicBlock::Create(to->getContext(), "", to->getParent(), to));
      llvm::cast<BasicBlock>(copies_[from])
          ->getTerminator()
          ->replaceSuccessorWith(to, builder_.GetInsertBlock());
      for (llvm::PHINode& phi : to->phis()) {
        Value* input = phi.getIncomingValueForBlock(from);
        phi.addIncoming(copies_.count(input) != 0 ? static_cast<Value*>(copies_[input]) : input,
                        builder_.GetInsertBlock());
      }
      ends.push_back(builder_.CreateBr(to));
    }
    return ends;
  }

  /// The arrays become values once the twin is unrolled, and the marks constants.
  void put_off(llvm::StoreInst& store, Value* target, const llvm::Loop& twin,
               llvm::ArrayRef<Instruction*> exits) {
    llvm::Type *type = store.getValueOperand()->getType(), *mark = builder_.getInt1Ty();
    builder_.SetInsertPointPastAllocas(store.getFunction());
    Value *items = builder_.CreateAlloca(llvm::ArrayType::get(type, trips_)),
          *marks = builder_.CreateAlloca(llvm::ArrayType::get(mark, trips_));
    builder_.SetInsertPoint(twin.getLoopPreheader()->getTerminator());
    builder_.CreateLifetimeStart(items);
    builder_.CreateLifetimeStart(marks);
    for (unsigned k = 0; k < trips_; ++k)
      builder_.CreateStore(builder_.getFalse(), builder_.CreateConstGEP1_64(mark, marks, k));

    builder_.SetInsertPoint(twin.getHeader(), twin.getHeader()->begin());
    llvm::PHINode* round = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    builder_.SetInsertPoint(twin.getLoopLatch()->getTerminator());
    round->addIncoming(builder_.getInt64(0), twin.getLoopPreheader());
    round->addIncoming(builder_.CreateAdd(round, builder_.getInt64(1)), twin.getLoopLatch());
    builder_.SetInsertPoint(&store);
    builder_.CreateStore(store.getValueOperand(), builder_.CreateGEP(type, items, round));
    builder_.CreateStore(builder_.getTrue(), builder_.CreateGEP(mark, marks, round));

    for (Instruction* exit : exits) {
      for (unsigned k = 0; k < trips_; ++k) {
        builder_.SetInsertPoint(exit);
        Value* is_written = builder_.CreateLoad(mark, builder_.CreateConstGEP1_64(mark, marks, k));
        builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_written, exit, false));
        builder_.CreateAlignedStore(builder_.CreateLoad(type, builder_.CreateConstGEP1_64(type, items, k)),
                                    builder_.CreateConstGEP1_64(type, target, k), store.getAlign());
      }
    }
    store.eraseFromParent();
  }

  llvm::Loop& loop_;
  Analyses& analyses_;
  llvm::ScalarEvolution& evolution_;
  const unsigned trips_;
  llvm::IRBuilder<> builder_;
  llvm::SCEVExpander expander_;
  std::vector<Test> tests_;
  /// The stores are those outside local variables.
  std::vector<Instruction*> accesses_, stores_;
  std::vector<std::pair<Instruction*, Instruction*>> overlaps_;
  llvm::ValueToValueMapTy copies_;
};

}  // namespace

void twin_loops_over_items(llvm::Function& thread) {
  if (llvm::any_of(llvm::instructions(thread),
                   [](const Instruction& inner) { return wait_of(inner) != Wait::nothing; }))
    return;
  std::optional<Analyses> analyses(std::in_place, thread);
  std::vector<BasicBlock*> headers;
  for (const llvm::Loop* loop : analyses->loops.getLoopsInPreorder()) headers.push_back(loop->getHeader());
  for (BasicBlock* header : headers) {
    if (Twin(*analyses->loops.getLoopFor(header), *analyses).make()) analyses.emplace(thread);
  }
}

}  // namespace hone::backend::cpu
