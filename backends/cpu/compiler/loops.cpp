// The loops over blocks, and over their threads or gangs, that the device calls.
#include <fmt/format.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/options.h"

namespace hone::backend::cpu {
namespace {

using llvm::Value;

/// The parameters of `Run`.
enum RunParameter : std::uint8_t { block_address, first_rank, end_rank, first_x, end_x, first_place };

llvm::Function& declare_run(const llvm::Function& body, const std::string& name, llvm::Module& module) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* word = types.getInt32Ty();
  auto* type = llvm::FunctionType::get(word, {types.getPtrTy(), word, word, word, word, word}, false);
  llvm::Function* run = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, name, module);
  run->addFnAttrs(llvm::AttrBuilder(module.getContext(), body.getAttributes().getFnAttrs()));
  run->addFnAttr(llvm::Attribute::NoInline);
  run->addDereferenceableParamAttr(block_address, sizeof(Block));
  run->addParamAttr(block_address,
                    llvm::Attribute::getWithAlignment(module.getContext(), llvm::Align(alignof(Block))));
  if (const llvm::DISubprogram* inner = module.getFunction(thread_name)->getSubprogram()) {
    llvm::DIBuilder debug(module, true, inner->getUnit());
    run->setUWTableKind(llvm::UWTableKind::Async);
    run->setSubprogram(debug.createFunction(inner->getFile(), name, "", inner->getFile(), 1, inner->getType(),
                                            1, llvm::DINode::FlagArtificial,
                                            llvm::DISubprogram::SPFlagDefinition));
    debug.finalizeSubprogram(run->getSubprogram());
  }
  return *run;
}

/// Fills in a function of type Run.
class Runner {
 public:
  /// `run_threads` is null if this is to be that function.
  Runner(const Entry& entry, const StateMachine& machine, llvm::Function* run_threads)
      : entry_(entry),
        machine_(machine),
        run_threads_(run_threads),
        body_(run_threads != nullptr ? *machine.gang : *machine.thread),
        step_(run_threads != nullptr ? machine.gang_size : 1),
        order_(run_threads != nullptr ? machine.order : Order::blocks),
        run_(declare_run(body_, entry.name + (run_threads != nullptr ? ".gangs" : ".threads"),
                         *body_.getParent())),
        builder_(add_block()) {
    if (llvm::DISubprogram* scope = run_.getSubprogram())
      builder_.SetCurrentDebugLocation(llvm::DILocation::get(run_.getContext(), 1, 0, scope));
  }

  llvm::Function* define() {
    load_block();
    thread_[block_index] = run_.getArg(first_x);
    llvm::AllocaInst* pending =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), machine_.pending_bytes));
    pending->setAlignment(llvm::Align(alignof(std::max_align_t)));
    thread_[pending_updates] = pending;
    call_on_pending(machine_.clear_pending);
    if (machine_.places != nullptr) {
      run_block();
      call_on_pending(machine_.apply_pending);
      builder_.CreateRet(
          builder_.CreateSelect(builder_.CreateICmpEQ(in_all_, in_any_), in_all_, number(mixed)));
    } else {
      switch (order_) {
        case Order::blocks: for_each_block([&] { run_block(); }); break;
        case Order::rounds: for_each_block([&] { run_rounds(); }); break;
        case Order::rows:
        case Order::joined_rows: run_block(); break;
      }
      call_on_pending(machine_.apply_pending);
      builder_.CreateStore(wants_round(), address_of(offsetof(Block, wants_round)));
      builder_.CreateRet(number(finished));
    }
    llvm::InlineFunctionInfo inlining;
    if (const llvm::InlineResult result = llvm::InlineFunction(*call_, inlining, false, nullptr, false);
        !result.isSuccess())
      throw Refusal(fmt::format("error: the kernel cannot run on the CPU: {}\n", result.getFailureReason()));
    return &run_;
  }

 private:
  llvm::BasicBlock* add_block() { return llvm::BasicBlock::Create(run_.getContext(), "", &run_); }
  Value* number(std::uint32_t value) { return builder_.getInt32(value); }
  Value* wide(Value* word) { return builder_.CreateZExt(word, builder_.getInt64Ty()); }
  Value* increase(Value* counter, std::uint32_t step) {
    return builder_.CreateAdd(counter, number(step), "", true, true);
  }

  Value* address_of(std::size_t offset) {
    return builder_.CreateConstGEP1_64(builder_.getInt8Ty(), run_.getArg(block_address), offset);
  }
  llvm::LoadInst* field(llvm::Type* type, std::size_t offset) {
    return builder_.CreateLoad(type, address_of(offset));
  }

  Value* element(std::size_t array, Value* index, std::uint64_t bytes) {
    Value* offset = builder_.CreateNUWMul(wide(index), builder_.getInt64(bytes));
    return builder_.CreatePtrAdd(arrays_.at(array), offset);
  }

  void call_on_pending(llvm::Function* function) {
    if (function != nullptr && run_threads_ != nullptr)
      builder_.CreateCall(function, thread_[pending_updates]);
  }

  void load_block() {
    const auto node = [&](std::uint64_t value) {
      return llvm::MDNode::get(run_.getContext(), llvm::ConstantAsMetadata::get(builder_.getInt64(value)));
    };
    const auto words = [&](ThreadParameter first, std::size_t offset, std::uint32_t least,
                           std::uint32_t limit) {
      for (std::size_t axis = 0; axis < 3; ++axis) {
        llvm::LoadInst* word = field(builder_.getInt32Ty(), offset + axis * sizeof(std::uint32_t));
        word->setMetadata(
            llvm::LLVMContext::MD_range,
            llvm::MDBuilder(run_.getContext()).createRange(llvm::APInt(32, least), llvm::APInt(32, limit)));
        thread_[first + axis] = word;
      }
    };
    words(block_index, offsetof(Block, index), 0, INT32_MAX);
    words(grid_extent, offsetof(Block, grid), 1, 1U << 31);
    words(block_extent, offsetof(Block, extent), 1, entry_.max_threads + 1);
    for (std::size_t offset = offsetof(Block, arguments); offset < sizeof(Block); offset += sizeof(void*))
      arrays_[offset] = field(builder_.getPtrTy(), offset);
    // So that arguments are loaded ahead of the loops.
    llvm::LoadInst* arguments = arrays_.at(offsetof(Block, arguments));
    arguments->setMetadata(llvm::LLVMContext::MD_dereferenceable, node(entry_.arguments_size));
    arguments->setMetadata(llvm::LLVMContext::MD_align, node(max_alignment));
    thread_[current_round] = field(builder_.getInt64Ty(), offsetof(Block, round));
    thread_[round_request] = builder_.CreateAlloca(builder_.getInt32Ty());
    builder_.CreateStore(number(0), thread_[round_request]);
    thread_[launch_arguments] = arguments;
    thread_[shared_memory] = arrays_.at(offsetof(Block, shared));
    thread_[block_state] = run_.getArg(block_address);
  }

  /// Runs `body` until it returns false. Each of `variables` keeps what `body` leaves in it.
  void repeat(std::initializer_list<Value**> variables, llvm::function_ref<Value*()> body) {
    llvm::BasicBlock *before = builder_.GetInsertBlock(), *loop = add_block();
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    for (Value** variable : variables) {
      llvm::PHINode* phi = builder_.CreatePHI((*variable)->getType(), 2);
      phi->addIncoming(std::exchange(*variable, phi), before);
    }
    Value* goes_on = body();
    for (const auto [phi, variable] : llvm::zip(loop->phis(), variables))
      phi.addIncoming(*variable, builder_.GetInsertBlock());
    llvm::BasicBlock* after = add_block();
    llvm::BranchInst* latch = builder_.CreateCondBr(goes_on, loop, after);
    // Unrolling costs more time to compile than it saves. A loop's name is its own first part.
    llvm::Metadata* hint = llvm::MDNode::get(
        run_.getContext(), llvm::MDString::get(run_.getContext(), "llvm.loop.unroll.disable"));
    llvm::MDNode* name = llvm::MDNode::getDistinct(run_.getContext(), {nullptr, hint});
    name->replaceOperandWith(0, name);
    latch->setMetadata(llvm::LLVMContext::MD_loop, name);
    builder_.SetInsertPoint(after);
  }

  void for_each_block(llvm::function_ref<void()> body) {
    Value*& index = thread_[block_index] = run_.getArg(first_x);
    repeat({&index}, [&] {
      body();
      index = increase(index, 1);
      return builder_.CreateICmpNE(index, run_.getArg(end_x));
    });
  }

  /// All the rounds of one block, so that the device finds none left.
  void run_rounds() {
    Value*& round = thread_[current_round] = builder_.getInt64(0);
    repeat({&round}, [&] {
      builder_.CreateStore(round, address_of(offsetof(Block, round)));
      builder_.CreateStore(number(0), address_of(offsetof(Block, wants_round)));
      builder_.CreateStore(number(0), thread_[round_request]);
      run_block();
      round = builder_.CreateAdd(round, builder_.getInt64(1));
      return builder_.CreateIsNotNull(wants_round());
    });
  }

  /// Threads that have gone on alone answer in the block.
  Value* wants_round() {
    return builder_.CreateOr(field(builder_.getInt32Ty(), offsetof(Block, wants_round)),
                             builder_.CreateLoad(builder_.getInt32Ty(), thread_[round_request]));
  }

  /// Row after row. Gangs always run a whole block; threads may begin and end within a row.
  void run_block() {
    Value *&x = thread_[thread_index], *&y = thread_[thread_index + 1], *&z = thread_[thread_index + 2];
    Value *&rank = thread_[thread_rank], *width = thread_[block_extent], *height = thread_[block_extent + 1];
    x = y = z = rank = unit_ = in_any_ = number(0);
    in_all_ = number(~0U);
    if (run_threads_ == nullptr) {
      rank = unit_ = run_.getArg(first_rank);
      Value* row = builder_.CreateUDiv(rank, width);
      x = builder_.CreateURem(rank, width);
      y = builder_.CreateURem(row, height);
      z = builder_.CreateUDiv(row, height);
    }
    Value* next_start = x;
    repeat({&next_start, &y, &z, &rank, &unit_, &in_all_, &in_any_}, [&] {
      Value* end = machine_.gangs_span_rows ? run_.getArg(end_rank) : width;
      if (run_threads_ == nullptr) {
        Value* left = builder_.CreateNUWSub(run_.getArg(end_rank), rank);
        end = builder_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, width,
                                             builder_.CreateNUWAdd(next_start, left));
      }
      Value* const rank_at_zero = builder_.CreateSub(rank, next_start);
      const auto run_row = [&] {
        x = next_start;
        repeat({&x, &unit_, &in_all_, &in_any_}, [&] {
          rank = builder_.CreateNUWAdd(rank_at_zero, x);
          run_unit();
          x = increase(x, step_);
          unit_ = increase(unit_, 1);
          return builder_.CreateICmpULT(x, end);
        });
      };
      if (order_ == Order::rows) {
        for_each_block(run_row);
      } else if (order_ == Order::joined_rows) {
        rank = rank_at_zero;
        run_joined_row();
      } else {
        run_row();
      }
      rank = builder_.CreateNUWAdd(rank_at_zero, end);
      next_start = number(0);
      y = increase(y, 1);
      Value* ends_plane = builder_.CreateICmpEQ(y, height);
      y = builder_.CreateSelect(ends_plane, number(0), y);
      z = builder_.CreateAdd(z, builder_.CreateZExt(ends_plane, z->getType()));
      return builder_.CreateICmpNE(rank, run_.getArg(end_rank));
    });
  }

  /// The first block's row goes on to the end of the last block's. The rank stays that of its first thread.
  void run_joined_row() {
    Value* end = builder_.CreateNUWMul(wide(builder_.CreateNUWSub(run_.getArg(end_x), run_.getArg(first_x))),
                                       wide(thread_[block_extent]));
    column_ = builder_.getInt64(0);
    repeat({&column_}, [&] {
      thread_[thread_index] = builder_.CreateTrunc(column_, builder_.getInt32Ty());
      run_unit();
      column_ = builder_.CreateNUWAdd(column_, builder_.getInt64(step_));
      return builder_.CreateICmpNE(column_, end);
    });
  }

  /// One thread or gang.
  void run_unit() {
    const bool waits = machine_.places != nullptr, is_gang = run_threads_ != nullptr;
    Value* rank = thread_[thread_rank];
    Value* column = is_gang ? number(0) : builder_.CreateAnd(rank, machine_.gang_size - 1);
    Value* first_of_gang = waits ? builder_.CreateNUWSub(rank, column) : number(0);
    thread_[frame_column] = column;
    thread_[local_memory] = element(offsetof(Block, locals), waits ? rank : column, machine_.locals_bytes);
    thread_[threads_frame] =
        element(offsetof(Block, thread_frames), first_of_gang, machine_.thread_frame_bytes);
    thread_[own_frame] = is_gang ? element(offsetof(Block, gang_frames), unit_, machine_.gang_frame_bytes)
                                 : thread_[threads_frame];
    thread_[own_exchange] = element(offsetof(Block, exchanges), rank, sizeof(Exchange));
    if (waits) {
      Value* place = element(is_gang ? offsetof(Block, gang_places) : offsetof(Block, thread_places), unit_,
                             sizeof(std::uint32_t));
      thread_[start_place] = builder_.CreateLoad(builder_.getInt32Ty(), place);
      builder_.CreateStore(call_ = builder_.CreateCall(&body_, thread_), place);
      in_all_ = builder_.CreateAnd(in_all_, call_);
      in_any_ = builder_.CreateOr(in_any_, call_);
      return;
    }
    thread_[start_place] = is_gang ? number(0) : run_.getArg(first_place);
    call_ = builder_.CreateCall(&body_, thread_);
    if (!is_gang) return;
    llvm::BasicBlock *broken = add_block(), *after = add_block();
    builder_.CreateCondBr(builder_.CreateICmpEQ(call_, number(finished)), after, broken,
                          llvm::MDBuilder(run_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(broken);
    call_on_pending(machine_.apply_pending);
    Value* block = thread_[block_index];
    if (order_ == Order::joined_rows) {
      Value* width = wide(thread_[block_extent]);
      block = builder_.CreateAdd(block,
                                 builder_.CreateTrunc(builder_.CreateUDiv(column_, width), block->getType()));
      rank = builder_.CreateAdd(rank,
                                builder_.CreateTrunc(builder_.CreateURem(column_, width), rank->getType()));
    }
    builder_.CreateCall(run_threads_, {run_.getArg(block_address), rank, increase(rank, step_), block,
                                       increase(block, 1), call_});
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  const Entry& entry_;
  const StateMachine& machine_;
  llvm::Function* run_threads_;
  llvm::Function& body_;
  std::uint32_t step_;
  Order order_;
  llvm::Function& run_;
  llvm::IRBuilder<> builder_;
  /// The pointers of `Block`, by their offsets.
  llvm::DenseMap<std::size_t, llvm::LoadInst*> arrays_;
  std::array<Value*, thread_parameters> thread_{};
  /// Counts the threads or gangs.
  Value* unit_ = nullptr;
  /// Counts the threads of a joined row, in 64 bits.
  Value* column_ = nullptr;
  /// The bits that are set in all of the places so far, and in any.
  Value *in_all_ = nullptr, *in_any_ = nullptr;
  llvm::CallInst* call_ = nullptr;
};

}  // namespace

void define_kernel(llvm::Module& module, const Entry& entry, const StateMachine& machine) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Constant* none = llvm::ConstantPointerNull::get(types.getPtrTy());
  llvm::Function* run_threads = Runner(entry, machine, nullptr).define();
  llvm::Constant* run_gangs = machine.gang != nullptr ? Runner(entry, machine, run_threads).define() : none;
  machine.thread->eraseFromParent();
  if (machine.gang != nullptr) machine.gang->eraseFromParent();
  entry.gather->setLinkage(llvm::GlobalValue::InternalLinkage);

  std::vector<llvm::Constant*> fields{entry.gather, run_threads, run_gangs,
                                      machine.places != nullptr ? machine.places : none};
  for (const std::uint32_t word :
       {machine.gang_size, entry.max_threads, entry.cluster[0], entry.cluster[1], entry.cluster[2],
        machine.static_shared, static_cast<std::uint32_t>(entry.arguments_size), machine.locals_bytes,
        machine.thread_frame_bytes, machine.gang_frame_bytes, machine.takes_turns ? 1U : 0U,
        machine.gangs_span_rows ? 1U : 0U})
    fields.push_back(types.getInt32(word));
  llvm::Constant* value = llvm::ConstantStruct::getAnon(fields);
  auto* record = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(kernel_symbol, value->getType()));
  record->setInitializer(value);
  record->setConstant(true);
}

}  // namespace hone::backend::cpu
