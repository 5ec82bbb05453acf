#include "backends/cpu/compiler/waits.h"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>
#include <tuple>

#include "backends/cpu/compiler/header_files.h"
#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/thread_function.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;

/// In the order of Wait.
constexpr std::array<llvm::StringLiteral, 10> wait_names{"",
                                                         "__hone_block_sync",
                                                         "__hone_cluster_sync",
                                                         "__hone_grid_sync",
                                                         "__hone_shuffle",
                                                         "__hone_ballot",
                                                         "__hone_active_mask",
                                                         "__hone_step",
                                                         "__hone_poll",
                                                         "__hone_turn"};

constexpr llvm::StringLiteral observer_mark = "hone.observes";

/// How long a spin may keep all other threads of its core from running, and its rounds between looks at the
/// clock.
constexpr unsigned max_spin_seconds = 3, rounds_between_looks = 1024;

void insert_wait(Wait wait, Instruction* before) {
  llvm::IRBuilder<> builder(before);
  builder.CreateCall(
      before->getModule()->getOrInsertFunction(wait_names[static_cast<int>(wait)], builder.getVoidTy()));
}

/// A place that is reached once in `period` times that the branch to a loop's head is.
Instruction* every_so_often(unsigned period, llvm::BasicBlock& header, Instruction& back) {
  llvm::IRBuilder<> builder(&header, header.begin());
  llvm::PHINode* count = builder.CreatePHI(builder.getInt32Ty(), 2);
  builder.SetInsertPoint(&back);
  llvm::Value* next =
      builder.CreateURem(builder.CreateAdd(count, builder.getInt32(1)), builder.getInt32(period));
  for (llvm::BasicBlock* from : llvm::predecessors(&header))
    count->addIncoming(from == back.getParent() ? next : builder.getInt32(0), from);
  return llvm::SplitBlockAndInsertIfThen(builder.CreateIsNull(next), &back, false);
}

bool reads_live_memory(const Instruction& instruction) {
  return is_ordered(instruction) && !instruction.use_empty();
}

/// Whether it gives the thread what another may write at any time.
bool observes_others(const Instruction& instruction) {
  return reads_live_memory(instruction) || instruction.hasMetadata(observer_mark);
}

/// Marks the calls that may reach a function which observes others, and which could not be inlined.
void mark_observing_calls(llvm::Function& thread) {
  llvm::Module& module = *thread.getParent();
  const auto observes = [&](const llvm::Function& function) {
    return &function != &thread && llvm::any_of(llvm::instructions(function), reads_live_memory);
  };
  if (llvm::none_of(module, observes)) return;
  for (llvm::Function& function : module) {
    for (Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr &&
          (call->getCalledFunction() == nullptr || !call->getCalledFunction()->isDeclaration()))
        instruction.setMetadata(observer_mark, llvm::MDNode::get(module.getContext(), {}));
    }
  }
}

bool any_instruction(const llvm::Loop& loop, llvm::function_ref<bool(const Instruction&)> test) {
  return llvm::any_of(loop.blocks(),
                      [&](const llvm::BasicBlock* block) { return llvm::any_of(*block, test); });
}

/// Whether it ends once a compare-and-swap succeeds, and each tries again with what the last one found. Such
/// a loop needs no other thread to do anything.
bool is_lock_free(const llvm::Loop& loop) {
  using namespace llvm::PatternMatch;
  const llvm::BasicBlock* latch = loop.getLoopLatch();
  const auto* branch = latch != nullptr ? llvm::dyn_cast<llvm::BranchInst>(latch->getTerminator()) : nullptr;
  if (branch == nullptr || !loop.isLoopExiting(latch)) return false;
  const bool ends_if = !loop.contains(branch->getSuccessor(0));
  return llvm::any_of(loop.getHeader()->phis(), [&](const llvm::PHINode& expected) {
    Value *found = expected.getIncomingValueForBlock(latch), *swap = nullptr;
    if (!match(found, m_ExtractValue<0>(m_Value(swap))) || !llvm::isa<llvm::AtomicCmpXchgInst>(swap) ||
        llvm::cast<llvm::AtomicCmpXchgInst>(swap)->getCompareOperand() != &expected)
      return false;
    if (match(branch->getCondition(), m_ExtractValue<1>(m_Specific(swap)))) return ends_if;
    llvm::ICmpInst::Predicate test{};
    return match(branch->getCondition(), m_c_ICmp(test, m_Specific(found), m_Specific(&expected))) &&
           test == (ends_if ? llvm::ICmpInst::ICMP_EQ : llvm::ICmpInst::ICMP_NE);
  });
}

/// Whether the instruction may write to a local variable.
bool may_write(const Instruction& instruction, const llvm::AllocaInst& local) {
  if (!instruction.mayWriteToMemory() || instruction.isLifetimeStartOrEnd() ||
      wait_of(instruction) != Wait::nothing)
    return false;
  const Value* target = llvm::getLoadStorePointerOperand(&instruction);
  if (target != nullptr) target = llvm::getUnderlyingObject(target);
  if (llvm::isa_and_nonnull<llvm::AllocaInst>(target)) return target == &local;
  return !llvm::isAllocaPromotable(&local);
}

/// Whether the loop's end depends on what another thread writes meanwhile.
bool polls(const llvm::Loop& loop, const llvm::DominatorTree& dominators) {
  const bool has_fence = any_instruction(loop, [](auto& inner) { return llvm::isa<llvm::FenceInst>(inner); });
  if ((!has_fence && !any_instruction(loop, observes_others)) || is_lock_free(loop)) return false;
  const bool waits = any_instruction(loop, [](auto& inner) { return wait_of(inner) != Wait::nothing; });
  llvm::SetVector<const Value*> causes;
  const auto add_all = [&](llvm::function_ref<bool(const Instruction&)> test) {
    for (const llvm::BasicBlock* block : loop.blocks()) {
      for (const Instruction& instruction : llvm::make_filter_range(*block, test))
        causes.insert(&instruction);
    }
  };
  add_all([&](auto& inner) { return inner.isTerminator() && loop.isLoopExiting(inner.getParent()); });
  for (std::size_t next = 0; next < causes.size(); ++next) {
    const auto* cause = llvm::dyn_cast<Instruction>(causes[next]);
    if (cause == nullptr || !loop.contains(cause) || cause->hasMetadata(llvm::LLVMContext::MD_invariant_load))
      continue;
    if (observes_others(*cause)) return true;
    causes.insert(cause->op_begin(), cause->op_end());
    if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(cause)) {
      if (const auto* local =
              llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(load->getPointerOperand()))) {
        add_all([&](auto& inner) { return may_write(inner, *local); });
      } else if (has_fence || waits || is_private(*load)) {
        // One thread may look, and pass on what it saw.
        return true;
      }
    }
    const bool is_in_each_round =
        loop.getLoopLatch() != nullptr && dominators.dominates(cause->getParent(), loop.getLoopLatch());
    if (llvm::isa<llvm::PHINode>(cause) ? cause->getParent() != loop.getHeader()
                                        : cause->mayWriteToMemory() && !is_in_each_round)
      add_all([](auto& inner) { return inner.isTerminator(); });
  }
  return false;
}

std::vector<const llvm::Loop*> polling_loops(const llvm::LoopInfo& loops,
                                             const llvm::DominatorTree& dominators) {
  std::vector<const llvm::Loop*> polling;
  for (const llvm::Loop* loop : loops.getLoopsInPreorder()) {
    if (polls(*loop, dominators)) polling.push_back(loop);
  }
  return polling;
}

/// Calls `visit` with a new instruction on each of a loop's back edges, reached once in `period` rounds.
void on_back_edges(const llvm::Loop& loop, unsigned period, llvm::function_ref<void(Instruction*)> visit) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::SmallVector<llvm::BasicBlock*> latches;
  loop.getLoopLatches(latches);
  for (llvm::BasicBlock* latch : llvm::SmallSetVector<llvm::BasicBlock*, 2>(latches.begin(), latches.end())) {
    auto* between =
        llvm::BasicBlock::Create(header->getContext(), "", header->getParent(), latch->getNextNode());
    llvm::BranchInst* branch = llvm::BranchInst::Create(header, between);
    branch->setDebugLoc(latch->getTerminator()->getDebugLoc());
    latch->getTerminator()->replaceSuccessorWith(header, between);
    header->replacePhiUsesWith(latch, between);
    visit(period == 1 ? branch : every_so_often(period, *header, *branch));
  }
}

/// Counts the seconds that the loop sees begin, so that a process which was suspended meanwhile is not
/// blamed.
void bound_spin(const llvm::Loop& loop) {
  llvm::Function& function = *loop.getHeader()->getParent();
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(&*function.getEntryBlock().begin());
  llvm::Type* word = builder.getInt64Ty();
  const auto local = [&] {
    Value* variable = builder.CreateAlloca(word);
    builder.CreateStore(builder.getInt64(0), variable);
    return variable;
  };
  Value *rounds = local(), *last = local(), *seconds = local();
  const auto raise = [&](Value* variable, Value* amount) {
    Value* sum = builder.CreateAdd(builder.CreateLoad(word, variable), amount);
    builder.CreateStore(sum, variable);
    return sum;
  };
  const auto go_on_if = [&](Value* condition) {
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false));
  };
  on_back_edges(loop, 1, [&](Instruction* place) {
    const std::string message = fmt::format(
        "{}: a thread has spun for {} seconds in a function that is recursive or called through a pointer, "
        "where "
        "the CPU can run no other thread meanwhile; move the loop out of that function",
        users_line(*place), max_spin_seconds);
    builder.SetInsertPoint(place);
    go_on_if(builder.CreateIsNull(
        builder.CreateURem(raise(rounds, builder.getInt64(1)), builder.getInt64(rounds_between_looks))));
    Value* now = builder.CreateCall(module.getOrInsertFunction("time", word, builder.getPtrTy()),
                                    {llvm::ConstantPointerNull::get(builder.getPtrTy())});
    Value* is_new = builder.CreateZExt(builder.CreateICmpNE(now, builder.CreateLoad(word, last)), word);
    builder.CreateStore(now, last);
    go_on_if(builder.CreateICmpUGT(raise(seconds, is_new), builder.getInt64(max_spin_seconds + 1)));
    builder.CreateCall(module.getOrInsertFunction(fail_symbol, builder.getVoidTy(), builder.getPtrTy()),
                       {builder.CreateGlobalString(message)});
  });
}

void bound_spins_outside(llvm::Function& thread) {
  for (llvm::Function& function : *thread.getParent()) {
    if (&function == &thread || function.isDeclaration()) continue;
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    for (const llvm::Loop* loop : polling_loops(loops, dominators)) bound_spin(*loop);
  }
}

/// The waits, each after those that lead to it, and those of a loop before any beyond it.
std::vector<Instruction*> list_waits(llvm::Function& thread) {
  const llvm::DominatorTree dominators(thread);
  const llvm::LoopInfo loops(dominators);
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> positions;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&thread))
    positions.try_emplace(block, positions.size());
  // By the positions of the heads of its loops, from the outermost, and then by its own.
  std::multimap<std::vector<unsigned>, Instruction*> sorted;
  for (Instruction& instruction : llvm::instructions(thread)) {
    if (wait_of(instruction) == Wait::nothing) continue;
    std::vector<unsigned> key{positions.lookup(instruction.getParent())};
    for (const llvm::Loop* loop = loops.getLoopFor(instruction.getParent()); loop != nullptr;
         loop = loop->getParentLoop())
      key.insert(key.begin(), positions.lookup(loop->getHeader()));
    sorted.emplace(std::move(key), &instruction);
  }
  const auto waits = llvm::make_second_range(sorted);
  return {waits.begin(), waits.end()};
}

}  // namespace

Wait wait_of(const llvm::Function& function) {
  if (!function.isDeclaration()) return Wait::nothing;
  const auto* name = llvm::find(wait_names, function.getName());
  return name != wait_names.end() ? static_cast<Wait>(name - wait_names.begin()) : Wait::nothing;
}

Wait wait_of(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledFunction() != nullptr ? wait_of(*call->getCalledFunction())
                                                                 : Wait::nothing;
}

bool is_ordered(const Instruction& instruction) { return instruction.isAtomic() || instruction.isVolatile(); }

bool is_within_warp(Wait wait) { return wait >= Wait::shuffle && wait <= Wait::step; }

void insert_on_back_edges(Wait wait, const llvm::Loop& loop, unsigned period) {
  on_back_edges(loop, period, [&](Instruction* place) { insert_wait(wait, place); });
}

void add_implicit_waits(llvm::Function& thread, bool is_simplified) {
  mark_observing_calls(thread);
  bound_spins_outside(thread);
  const llvm::DominatorTree dominators(thread);
  const llvm::LoopInfo loops(dominators);
  for (const llvm::Loop* loop : polling_loops(loops, dominators)) insert_on_back_edges(Wait::poll, *loop);

  if (thread.getArg(shared_memory)->use_empty()) return;
  for (Instruction& instruction : llvm::instructions(thread)) {
    if (instruction.isVolatile() && (is_private(instruction) || !is_simplified))
      insert_wait(Wait::step, &instruction);
  }
}

const llvm::DILocation* users_location(const Instruction& instruction) {
  const llvm::DILocation* place = instruction.getDebugLoc().get();
  while (place != nullptr && (place->getLine() == 0 || place->getFilename().starts_with(builtin_folder))) {
    place = place->getInlinedAt();
  }
  return place;
}

std::string users_line(const Instruction& instruction) {
  const llvm::DILocation* place = users_location(instruction);
  if (place == nullptr) return "the kernel";
  // Without its folder, so that the code is the same wherever the project lies.
  return fmt::format("{}:{}", llvm::sys::path::filename(place->getFilename()).str(), place->getLine());
}

Places::Places(llvm::Function& thread) {
  std::map<std::tuple<llvm::StringRef, unsigned, unsigned, Wait>, std::uint32_t> sites;
  for (Instruction* wait : list_waits(thread)) {
    Instruction& instruction = *wait;
    Row row{.wait = wait_of(instruction), .where = users_line(instruction)};
    const llvm::DILocation* place = users_location(instruction);
    llvm::StringRef path;
    unsigned line = 0, column = 0;
    if (place != nullptr)
      std::tie(path, line, column) = std::tuple(place->getFilename(), place->getLine(), place->getColumn());
    // A macro may hold barriers of two kinds.
    row.site = sites.try_emplace({path, line, column, row.wait}, sites.size()).first->second;
    numbers_[&instruction] = rows_.size();
    calls_.push_back(llvm::cast<llvm::CallInst>(&instruction));
    rows_.push_back(std::move(row));
  }
}

std::uint32_t Places::add_breakup() {
  rows_.emplace_back();
  return rows_.size() - 1;
}

std::vector<Resumption> Places::lower_waits() {
  std::vector<Resumption> resumptions;
  resumptions.reserve(calls_.size());
  for (llvm::CallInst* call : calls_) {
    llvm::IRBuilder<> builder(call);
    llvm::Type* word = builder.getInt32Ty();
    const auto field = [&](unsigned index) {
      return builder.CreateConstGEP1_32(word, call->getFunction()->getArg(own_exchange), index);
    };
    // The arguments are in the order of Exchange.
    for (unsigned i = 0; i < call->arg_size(); ++i) builder.CreateStore(call->getArgOperand(i), field(i));
    resumptions.push_back({call->getParent()->splitBasicBlock(call), numbers_.at(call), true});
    builder.SetInsertPoint(call);
    if (!call->use_empty())
      call->replaceAllUsesWith(
          builder.CreateLoad(word, field(offsetof(Exchange, value) / sizeof(Exchange::value))));
    call->eraseFromParent();
  }
  numbers_.clear();
  return resumptions;
}

llvm::Constant* Places::define(llvm::Module& module) const {
  llvm::IRBuilder<> builder(module.getContext());
  std::vector<llvm::Constant*> rows;
  rows.reserve(rows_.size());
  std::map<std::string, llvm::Constant*> texts{{"", llvm::ConstantPointerNull::get(builder.getPtrTy())}};
  for (const Row& row : rows_) {
    llvm::Constant*& text = texts[row.where];
    if (text == nullptr) text = builder.CreateGlobalString(row.where, "", 0, &module);
    rows.push_back(llvm::ConstantStruct::getAnon(
        {text, builder.getInt32(row.site), builder.getInt8(static_cast<std::uint8_t>(row.wait))}));
  }
  auto* type = llvm::ArrayType::get(rows[0]->getType(), rows.size());
  auto* table = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("hone.places", type));
  table->setInitializer(llvm::ConstantArray::get(type, rows));
  table->setConstant(true);
  table->setLinkage(llvm::GlobalValue::PrivateLinkage);
  return table;
}

}  // namespace hone::backend::cpu
