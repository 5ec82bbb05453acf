// Decides whether threads run in gangs, and cuts both at their waits.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/compiler/gang/plan.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

/// One vector of floats with AVX2, and as narrow as the rows of most blocks get.
constexpr unsigned narrow_gang = 8;

unsigned choose_gang_size(const Places& places) {
  for (const Wait wait : {Wait::shuffle, Wait::ballot, Wait::active_mask, Wait::step}) {
    if (places.has(wait)) return warp_size;
  }
  return narrow_gang;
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

StateMachine make_state_machine(const Thread& thread, bool is_simplified) {
  llvm::Function& function = *thread.function;
  take_structs_apart_at_once(function);
  fuse_arithmetic(function);
  mark_accesses(function);
  const bool has_lanes =
      !function.getArg(thread_index)->use_empty() || !function.getArg(thread_rank)->use_empty();
  bool wants_gang = is_simplified && has_lanes && can_widen(function);
  add_implicit_waits(function, is_simplified);
  if (wants_gang) add_turns(function);
  Places places(function);

  StateMachine machine{
      .thread = &function, .static_shared = thread.static_shared, .takes_turns = places.has(Wait::turn)};
  if (wants_gang || places.has_waits()) machine.locals_bytes = move_locals(function);
  std::optional<Plan> plan;
  if (wants_gang) {
    plan.emplace(make_plan(function, places, choose_gang_size(places), machine.locals_bytes));
    wants_gang = places.has_waits() || is_worthwhile(function, *plan);
  }
  if (wants_gang) machine.gang_size = plan->shapes.width();

  Frame thread_frame(machine.gang_size);
  std::vector<Resumption> resumptions;
  if (wants_gang) {
    const Gang gang = emit_gang(function, *plan, places, thread_frame);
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
