// Decides whether threads run in gangs, and cuts both at their waits.
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "backends/cpu/compiler/gang/atomics.h"
#include "backends/cpu/compiler/gang/emit.h"
#include "backends/cpu/compiler/gang/gang.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/memory.h"

namespace hone::backend::cpu {
namespace {

/// One vector of floats with AVX2, and as narrow as the rows of most blocks get.
constexpr unsigned narrow_gang = 8;
/// Fewer lanes are no faster than as many threads.
constexpr unsigned least_gang = 4;
/// A wider gang spreads the cost of its branches and stops, but needs more registers and takes longer to
/// compile. So it is narrowed while its size times the kernel's instructions is above this.
constexpr unsigned max_lane_instructions = 6400;
/// Threads that run one by one use the same memory, where each lane needs its own.
constexpr unsigned max_gang_locals = 256 << 10;

bool has_wait(const llvm::Function& thread, bool (*is_kind)(Wait)) {
  return llvm::any_of(llvm::instructions(thread), [&](const auto& inner) { return is_kind(wait_of(inner)); });
}

bool reads(const llvm::Function& thread, unsigned parameter) {
  return !thread.getArg(parameter)->use_empty();
}
bool has_rows(const llvm::Function& thread) {
  return reads(thread, thread_index + 1) || reads(thread, thread_index + 2);
}

/// Then threads of several rows can be one gang.
void derive_index_from_rank(llvm::Function& thread) {
  llvm::IRBuilder<> builder(&*thread.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* rest = thread.getArg(thread_rank);
  for (unsigned axis = 0; axis < 2; ++axis) {
    llvm::Value *extent = thread.getArg(block_extent + axis), *quotient = builder.CreateUDiv(rest, extent);
    thread.getArg(thread_index + axis)
        ->replaceAllUsesWith(builder.CreateSub(rest, builder.CreateMul(quotient, extent)));
    rest = quotient;
  }
  thread.getArg(thread_index + 2)->replaceAllUsesWith(rest);
}

/// 1 if no gang would ever run.
unsigned choose_gang_size(const Entry& entry, const llvm::Function& thread) {
  if (has_wait(thread, is_within_warp))
    return entry.row_multiple % warp_size == 0 || has_rows(thread) ? warp_size : 1;
  unsigned size = entry.row_multiple != 0 ? entry.row_multiple : has_rows(thread) ? narrow_gang : warp_size;
  while (size > narrow_gang && size * thread.getInstructionCount() > max_lane_instructions) size /= 2;
  // The gangs at both ends of each row run under masks.
  if (has_rows(thread) && !masks_cheaply(thread) &&
      !has_wait(thread, [](Wait wait) { return wait != Wait::nothing; }))
    size = std::min(size, 2 * narrow_gang);
  return size >= least_gang ? size : 1;
}

/// May narrow the gangs of `machine`, or do without them.
std::optional<Plan> plan_gangs(llvm::Function& thread, const Places& places, StateMachine& machine) {
  if (!places.has_waits() && machine.locals_bytes > max_gang_locals / machine.gang_size)
    machine.gang_size = 1;
  if (machine.gang_size == 1) return std::nullopt;
  // The next round may read what this one has updated.
  if (machine.order != Order::rounds) put_off_last_updates(thread, machine);
  std::optional<Plan> plan = make_plan(thread, places, machine);
  // Each field takes a vector, and then as many again to shuffle them.
  if (!plan->records.empty() && machine.gang_size > narrow_gang && !has_wait(thread, is_within_warp)) {
    machine.gang_size = narrow_gang;
    plan.reset();
    plan.emplace(make_plan(thread, places, machine));
  }
  if (is_worthwhile(thread, *plan)) return plan;
  machine.gang_size = 1;
  return std::nullopt;
}

/// Whether it streams through the rows of its arrays. A kernel with loops or scattered accesses may rather
/// find in the cache what the rows of its own block have read.
bool suits_rows(llvm::Function& thread, const Plan& plan) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> loops;
  llvm::FindFunctionBackedges(thread, loops);
  return has_rows(thread) && !reads(thread, shared_memory) && loops.empty() &&
         llvm::none_of(llvm::instructions(thread), [&](llvm::Instruction& instruction) {
           return instruction.mayReadOrWriteMemory() && !plan.record_of.contains(&instruction) &&
                  is_lanewise(instruction, plan.shapes);
         });
}

/// Whether it knows its column only as `blockIdx.x * blockDim.x + threadIdx.x`.
bool has_only_grid_column(llvm::Function& thread) {
  using namespace llvm::PatternMatch;
  llvm::Argument *index = thread.getArg(thread_index), *block = thread.getArg(block_index);
  return !reads(thread, thread_rank) && index->hasOneUse() && block->hasOneUse() &&
         match(index->user_back(),
               m_c_Add(m_Specific(index),
                       m_OneUse(m_c_Mul(m_Specific(block), m_Specific(thread.getArg(block_extent))))));
}

/// Or else the frame would keep what only they read.
void remove_unused_values(llvm::Function& function) {
  llvm::SmallVector<llvm::WeakTrackingVH> unused;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (llvm::isInstructionTriviallyDead(&instruction)) unused.emplace_back(&instruction);
  }
  llvm::RecursivelyDeleteTriviallyDeadInstructions(unused);
}

/// No breakup may then fall between a struct and its fields.
void take_structs_apart_at_once(llvm::Function& thread) {
  std::vector<llvm::Instruction*> fields;
  for (llvm::Instruction& instruction : llvm::instructions(thread)) {
    if (llvm::isa<llvm::ExtractValueInst>(instruction)) fields.push_back(&instruction);
  }
  for (llvm::Instruction* field : fields) {
    if (llvm::isa<llvm::CallInst, llvm::AtomicCmpXchgInst>(field->getOperand(0)))
      field->moveAfter(llvm::cast<llvm::Instruction>(field->getOperand(0)));
  }
}

}  // namespace

StateMachine make_state_machine(const Entry& entry, const Thread& thread, bool is_simplified) {
  llvm::Function& function = *thread.function;
  take_structs_apart_at_once(function);
  fuse_arithmetic(function);
  mark_accesses(function);
  add_implicit_waits(function, is_simplified);

  StateMachine machine{.thread = &function, .static_shared = thread.static_shared};
  if (is_simplified && (reads(function, thread_index) || reads(function, thread_rank))) {
    if (can_widen(function)) machine.gang_size = choose_gang_size(entry, function);
    // Lanes that take turns would come to these apart, where a GPU has them together.
    if (!has_wait(function, [](Wait wait) { return wait == Wait::step || wait == Wait::active_mask; }))
      interleave_rounds(function, machine);
    machine.gangs_span_rows = entry.row_multiple % machine.gang_size != 0;
    if (machine.gangs_span_rows) derive_index_from_rank(function);
  }
  Places places(function);
  if (machine.gang_size != 1 || places.has_waits()) machine.locals_bytes = move_locals(function);
  std::optional<Plan> plan = plan_gangs(function, places, machine);

  Frame thread_frame(machine.gang_size);
  std::vector<Resumption> resumptions;
  if (plan) {
    plan->runs_rows = !places.has_waits() && !machine.takes_turns && suits_rows(function, *plan);
    if (plan->runs_rows) machine.order = has_only_grid_column(function) ? Order::joined_rows : Order::rows;
    const Gang gang = emit_gang(function, *plan, places, thread_frame);
    // Its index then runs on past the block's end.
    if (machine.order == Order::joined_rows)
      gang.function->removeParamAttr(thread_index, llvm::Attribute::Range);
    remove_unused_values(*gang.function);
    Frame gang_frame(1);
    make_resumable(*gang.function, gang.stops, gang_frame);
    cheapen_atomics(*gang.function);
    machine.gang = gang.function;
    machine.gang_frame_bytes = gang_frame.bytes();
    resumptions = gang.breakups;
  }
  plan.reset();
  llvm::append_range(resumptions, places.lower_waits());
  if (!resumptions.empty()) make_resumable(function, resumptions, thread_frame);
  cheapen_atomics(function);
  machine.thread_frame_bytes = thread_frame.bytes();
  if (places.has_waits()) machine.places = places.define(*function.getParent());
  return machine;
}

}  // namespace hone::backend::cpu
