// Decides whether threads run in gangs, and cuts both at their waits.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include "backends/cpu/compiler/gang/plan.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

/// One vector of floats with AVX2, and as narrow as the rows of most blocks get.
constexpr unsigned narrow_gang = 8;
/// Fewer lanes are no faster than as many threads.
constexpr unsigned least_gang = 4;
/// A wider gang spreads the cost of its branches and stops, but needs more registers and takes longer to
/// compile. So it is narrowed while its size times the kernel's instructions is above this.
constexpr unsigned max_lane_instructions = 6400;

bool has_warp_operations(const llvm::Function& thread) {
  return llvm::any_of(llvm::instructions(thread),
                      [](const auto& inner) { return is_within_warp(wait_of(inner)); });
}

/// 0 if no gang would ever run.
unsigned choose_gang_size(const Entry& entry, const llvm::Function& thread) {
  if (has_warp_operations(thread)) return entry.row_multiple % warp_size == 0 ? warp_size : 0;
  const bool is_linear =
      thread.getArg(thread_index + 1)->use_empty() && thread.getArg(thread_index + 2)->use_empty();
  unsigned size = entry.row_multiple != 0 ? entry.row_multiple : is_linear ? warp_size : narrow_gang;
  while (size > narrow_gang && size * thread.getInstructionCount() > max_lane_instructions) size /= 2;
  return size >= least_gang ? size : 0;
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
  const bool has_lanes =
      !function.getArg(thread_index)->use_empty() || !function.getArg(thread_rank)->use_empty();
  add_implicit_waits(function, is_simplified);
  const unsigned gang_size =
      is_simplified && has_lanes && can_widen(function) ? choose_gang_size(entry, function) : 0;
  bool wants_gang = gang_size != 0;
  const bool may_narrow = !has_warp_operations(function);
  const bool takes_turns = is_simplified && has_lanes && interleave_rounds(function);
  Places places(function);

  StateMachine machine{
      .thread = &function, .static_shared = thread.static_shared, .takes_turns = takes_turns};
  if (wants_gang || places.has_waits()) machine.locals_bytes = move_locals(function);
  std::optional<Plan> plan;
  if (wants_gang) {
    plan.emplace(make_plan(function, places, gang_size, machine.locals_bytes));
    // Each field takes a vector, and then as many again to shuffle them.
    if (!plan->records.empty() && may_narrow && gang_size > narrow_gang) {
      plan.reset();
      plan.emplace(make_plan(function, places, narrow_gang, machine.locals_bytes));
    }
    wants_gang = is_worthwhile(function, *plan);
  }
  if (wants_gang) machine.gang_size = plan->shapes.width();

  Frame thread_frame(machine.gang_size);
  std::vector<Resumption> resumptions;
  if (wants_gang) {
    const Gang gang = emit_gang(function, *plan, places, thread_frame);
    remove_unused_values(*gang.function);
    Frame gang_frame(1);
    make_resumable(*gang.function, gang.stops, gang_frame);
    drop_private_atomicity(*gang.function);
    machine.gang = gang.function;
    machine.gang_frame_bytes = gang_frame.bytes();
    resumptions = gang.breakups;
  }
  plan.reset();
  llvm::append_range(resumptions, places.lower_waits());
  if (!resumptions.empty()) make_resumable(function, resumptions, thread_frame);
  drop_private_atomicity(function);
  machine.thread_frame_bytes = thread_frame.bytes();
  if (places.has_waits()) machine.places = places.define(*function.getParent());
  return machine;
}

}  // namespace hone::backend::cpu
