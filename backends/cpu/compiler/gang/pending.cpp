// Many threads end with an atomic update of one address, and each would fetch its line from another core. So
// gangs queue the operands, and many are applied at once. Queues are empty again before the device regains
// control, and so before any barrier opens or any poll goes on.
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/compiler/gang/atomics.h"
#include "backends/cpu/compiler/memory.h"
#include "backends/cpu/compiler/resume.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {
namespace {

using llvm::Instruction;
using llvm::Value;
using Update = llvm::AtomicRMWInst;

/// On an update, with the number of its queue.
constexpr llvm::StringLiteral queue_mark = "hone.queue";
constexpr llvm::StringLiteral apply_name = "hone.apply_pending";
constexpr std::size_t max_queues = 8;
/// Another core that comes between makes this many be added anew.
constexpr unsigned queue_terms = 4 * warp_size;

/// The operands of one instruction, all for one address. Integers are merged into the first.
struct Queue {
  void* address;
  std::uint64_t count;
  std::array<std::uint64_t, queue_terms> terms;
};

/// The addresses of the fields of a Queue.
struct QueueFields {
  QueueFields(GangBuilder& builder, Value* queues, std::size_t number) {
    const auto at = [&](std::size_t offset) {
      return builder.CreateConstGEP1_64(builder.getInt8Ty(), queues, number * sizeof(Queue) + offset);
    };
    address = at(offsetof(Queue, address));
    count = at(offsetof(Queue, count));
    terms = at(offsetof(Queue, terms));
  }

  Value *address, *count, *terms;
};

bool is_argument(const Value* value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && load->hasMetadata(llvm::LLVMContext::MD_invariant_load);
}

/// Other memory may be the next block's by the time of the update.
bool is_global(const Value* address) {
  llvm::SmallVector<const Value*> objects;
  llvm::getUnderlyingObjects(address, objects);
  return llvm::all_of(objects, [](const Value* object) {
    return is_argument(object) || llvm::isa<llvm::GlobalVariable>(object);
  });
}

bool can_put_off(const Instruction& instruction, const Shapes& shapes) {
  return is_common_update(instruction, shapes) && instruction.use_empty() &&
         is_global(instruction.getOperand(0)) &&
         llvm::cast<Update>(instruction).getOrdering() == llvm::AtomicOrdering::Monotonic &&
         instruction.getType()->getScalarSizeInBits() <= 64;
}

/// Whether it can neither see an earlier update, nor promise another thread that it has been made.
bool is_blind(const Instruction& instruction) {
  if (const Wait wait = wait_of(instruction); wait != Wait::nothing)
    return wait == Wait::shuffle || wait == Wait::ballot;
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr && call->getCalledOperand()->getName() == fail_symbol) return true;
  return !instruction.mayReadOrWriteMemory() || is_hint(instruction) || is_argument(&instruction) ||
         llvm::getLoadStorePointerOperand(&instruction) == instruction.getFunction()->getArg(round_request) ||
         (is_private(instruction) && !instruction.isAtomic());
}

/// A spin in what it calls is no wait, and would go on with the queues still full.
bool may_hide_spin(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->mayReadFromMemory() &&
         (call->getCalledFunction() == nullptr || !call->getCalledFunction()->isDeclaration());
}

/// Those that only their like and what is blind can follow, and no loop. They are in the order of the code.
std::vector<Update*> find_last_updates(llvm::Function& thread, unsigned width) {
  Shapes shapes(thread, width, Guesses::none);
  for (const unsigned parameter : {thread_index, thread_rank, local_memory})
    shapes.assume(thread.getArg(parameter), varying);
  shapes.solve();
  std::vector<Update*> updates;
  llvm::DenseSet<const llvm::BasicBlock*> last_blocks;
  for (llvm::BasicBlock* block : llvm::post_order(&thread)) {
    bool is_last =
        llvm::all_of(llvm::successors(block), [&](auto* next) { return last_blocks.contains(next); });
    for (auto at = block->rbegin(); is_last && at != block->rend(); ++at) {
      if (updates.size() < max_queues && can_put_off(*at, shapes)) {
        updates.push_back(llvm::cast<Update>(&*at));
      } else {
        is_last = is_blind(*at);
      }
    }
    if (is_last) last_blocks.insert(block);
  }
  std::ranges::reverse(updates);
  return updates;
}

/// A function that takes the queues, and does `step` for each in turn. So a thread's updates keep their
/// order.
llvm::Function* define_for_each_queue(
    llvm::Function& thread, llvm::StringRef name, const std::vector<Update*>& updates,
    llvm::function_ref<void(const Update&, const QueueFields&, GangBuilder&)> step) {
  llvm::LLVMContext& context = thread.getContext();
  auto* type =
      llvm::FunctionType::get(llvm::Type::getVoidTy(context), llvm::PointerType::get(context, 0), false);
  auto* function = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, thread.getParent());
  function->addFnAttrs(llvm::AttrBuilder(context, thread.getAttributes().getFnAttrs()));
  GangBuilder builder(*function, 1);
  builder.SetInsertPoint(builder.add_block());
  for (const auto [number, update] : llvm::enumerate(updates))
    step(*update, QueueFields(builder, function->getArg(0), number), builder);
  builder.CreateRetVoid();
  return function;
}

void clear(const Update& /*update*/, const QueueFields& queue, GangBuilder& builder) {
  builder.CreateStore(llvm::ConstantPointerNull::get(builder.getPtrTy()), queue.address);
  builder.CreateStore(builder.getInt64(0), queue.count);
}

void apply(const Update& update, const QueueFields& queue, GangBuilder& builder) {
  llvm::Type* type = update.getType();
  Value* count = builder.CreateLoad(builder.getInt64Ty(), queue.count);
  llvm::BasicBlock *filled = builder.add_block(), *after = builder.add_block();
  builder.CreateCondBr(builder.CreateIsNull(count), after, filled);
  builder.SetInsertPoint(filled);
  Value* address = builder.CreateLoad(builder.getPtrTy(), queue.address);
  if (type->isIntegerTy()) {
    builder.CreateAtomicRMW(update.getOperation(), address, builder.CreateLoad(type, queue.terms),
                            update.getAlign(), update.getOrdering());
  } else {
    const auto for_each_term = [&](TermBody body) {
      builder.repeat(builder.CreateNeg(count), [&](Value* from_end) {
        body(builder.CreateAdd(count, from_end));
        return builder.CreateAdd(from_end, builder.getInt64(1));
      });
    };
    add_in_order(update, address, queue.terms, nullptr, for_each_term, builder);
  }
  builder.CreateStore(builder.getInt64(0), queue.count);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

void apply_all(GangBuilder& builder) {
  builder.CreateCall(builder.function.getParent()->getFunction(apply_name),
                     builder.function.getArg(pending_updates));
}

/// Afterwards the queue is for `address`, and has room for a gang.
void make_room(const QueueFields& queue, Value* address, GangBuilder& builder) {
  Value* is_full = builder.CreateICmpUGT(builder.CreateLoad(builder.getInt64Ty(), queue.count),
                                         builder.getInt64(queue_terms - builder.width));
  Value* is_for_another =
      builder.CreateICmpNE(builder.CreateLoad(builder.getPtrTy(), queue.address), address);
  llvm::BasicBlock *change = builder.add_block(), *after = builder.add_block();
  builder.CreateCondBr(builder.CreateOr(is_full, is_for_another), change, after);
  builder.SetInsertPoint(change);
  apply_all(builder);
  builder.CreateStore(address, queue.address);
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

void append(Update& update, const QueueFields& queue, Lanes& lanes, Value* mask) {
  GangBuilder& builder = lanes.builder;
  llvm::Type* type = update.getType();
  const auto count = [&] { return builder.CreateLoad(builder.getInt64Ty(), queue.count); };
  if (type->isIntegerTy()) {
    Value* own = merge_lanes(update, lanes, mask);
    Value* both = merge_operands(update, builder.CreateLoad(type, queue.terms), own, builder);
    builder.CreateStore(builder.CreateSelect(builder.CreateIsNull(count()), own, both), queue.terms);
    builder.CreateStore(builder.getInt64(1), queue.count);
    return;
  }
  Value *terms = lanes.vector(update.getValOperand()), *room = builder.scratch(0);
  const auto push = [&](Value* value, unsigned lanes_in_it) {
    Value* before = count();
    builder.CreateAlignedStore(value, builder.CreateGEP(type, queue.terms, before), llvm::Align());
    builder.CreateStore(builder.CreateAdd(before, builder.getInt64(lanes_in_it)), queue.count);
  };
  if (mask == nullptr) return push(terms, builder.width);
  store_value(builder, terms, room);
  builder.for_each_lane(builder.bits_of(mask), [&](Value* lane) {
    push(builder.CreateLoad(type, builder.CreateGEP(type, room, lane)), 1);
  });
}

}  // namespace

void put_off_last_updates(llvm::Function& thread, StateMachine& machine) {
  if (llvm::any_of(llvm::instructions(thread), may_hide_spin)) return;
  const std::vector<Update*> updates = find_last_updates(thread, machine.gang_size);
  if (updates.empty()) return;
  llvm::IRBuilder<> constants(thread.getContext());
  for (const auto [number, update] : llvm::enumerate(updates)) {
    update->setMetadata(
        queue_mark,
        llvm::MDNode::get(thread.getContext(), llvm::ConstantAsMetadata::get(constants.getInt64(number))));
  }
  machine.pending_bytes = updates.size() * sizeof(Queue);
  machine.clear_pending = define_for_each_queue(thread, "hone.clear_pending", updates, clear);
  machine.apply_pending = define_for_each_queue(thread, apply_name, updates, apply);
  cheapen_atomics(*machine.apply_pending);
}

bool try_to_put_off(Instruction& access, Lanes& lanes, Value* mask) {
  const llvm::MDNode* mark = access.getMetadata(queue_mark);
  if (mark == nullptr) return false;
  GangBuilder& builder = lanes.builder;
  // Lanes that have parted may have chosen different addresses.
  if (!is_common_update(access, lanes.shapes)) {
    apply_all(builder);
    return false;
  }
  auto& update = llvm::cast<Update>(access);
  const QueueFields queue(builder, builder.function.getArg(pending_updates),
                          llvm::mdconst::extract<llvm::ConstantInt>(mark->getOperand(0))->getZExtValue());
  make_room(queue, lanes.get(update.getPointerOperand()), builder);
  append(update, queue, lanes, mask);
  return true;
}

}  // namespace hone::backend::cpu
