// The loops over blocks and threads that run a piece.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

using llvm::Value;

/// A row that is not interior as a whole is tried again, shorter by up to this many threads.
constexpr unsigned interior_step = 32;
/// Instructions, among them those that leave the loop.
constexpr unsigned short_thread = 80;

bool converts_halves(const llvm::Function& thread) {
  return llvm::any_of(llvm::instructions(thread),
                      [](const llvm::Instruction& instruction) { return instruction.getType()->isHalfTy(); });
}

class BlockRunner {
 public:
  explicit BlockRunner(llvm::Function& run) : run_(run), builder_(new_block()) {}

  /// Fills in a function of type RunBlocks.
  void define(const Entry& entry, const Piece& piece) {
    // A private copy cannot alias what the kernel writes, so arguments stay in registers.
    llvm::AllocaInst* arguments =
        builder_.CreateAlloca(llvm::ArrayType::get(builder_.getInt8Ty(), entry.arguments_size));
    arguments->setAlignment(llvm::Align(entry.arguments_alignment));
    builder_.CreateCall(entry.gather, {arguments, run_.getArg(0)});
    thread_[launch_arguments] = arguments;
    thread_[shared_memory] = run_.getArg(6);
    thread_[block_index + 1] = run_.getArg(4);
    thread_[block_index + 2] = run_.getArg(5);
    for (unsigned axis = 0; axis < 3; ++axis) {
      thread_[grid_extent + axis] = load_extent(axis, INT32_MAX);
      thread_[block_extent + axis] = load_extent(3 + axis, entry.max_threads);
    }
    Value* zero = builder_.getInt32(0);
    repeat(block_index, run_.getArg(2), run_.getArg(3), [&] {
      repeat(thread_index + 2, zero, thread_[block_extent + 2],
             [&] { repeat(thread_index + 1, zero, thread_[block_extent + 1], [&] { run_row(piece); }); });
    });
    builder_.CreateRetVoid();
  }

 private:
  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(run_.getContext(), "", &run_); }

  Value* load_extent(unsigned index, std::uint32_t largest) {
    llvm::Type* type = builder_.getInt32Ty();
    llvm::LoadInst* extent =
        builder_.CreateLoad(type, builder_.CreateConstGEP1_32(type, run_.getArg(1), index));
    extent->setMetadata(llvm::LLVMContext::MD_range, node({number(1), number(largest + 1)}));
    return extent;
  }

  llvm::MDNode* node(llvm::ArrayRef<llvm::Metadata*> parts) {
    return llvm::MDNode::get(run_.getContext(), parts);
  }
  llvm::Metadata* number(std::uint32_t value) {
    return llvm::ConstantAsMetadata::get(builder_.getInt32(value));
  }
  llvm::Metadata* text(llvm::StringRef value) { return llvm::MDString::get(run_.getContext(), value); }

  /// Runs `body` with a thread's parameter going from `begin` up to `end`, which may be equal.
  void repeat(unsigned parameter, Value* begin, Value* end, llvm::function_ref<void()> body,
              llvm::SmallVector<llvm::Metadata*> hints = {}) {
    llvm::BasicBlock *before = builder_.GetInsertBlock(), *loop = new_block(), *after = new_block();
    builder_.CreateCondBr(builder_.CreateICmpULT(begin, end), loop, after);
    builder_.SetInsertPoint(loop);
    llvm::PHINode* counter = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    thread_[parameter] = counter;
    body();
    Value* next = builder_.CreateAdd(counter, builder_.getInt32(1), "", /*HasNUW=*/true, /*HasNSW=*/true);
    counter->addIncoming(begin, before);
    counter->addIncoming(next, builder_.GetInsertBlock());
    llvm::BranchInst* latch = builder_.CreateCondBr(builder_.CreateICmpULT(next, end), loop, after);
    // Unrolling costs more time to compile than it saves. A loop's name is its own first part.
    hints.insert(hints.begin(), {nullptr, node({text("llvm.loop.unroll.disable")})});
    llvm::MDNode* name = llvm::MDNode::getDistinct(run_.getContext(), hints);
    name->replaceOperandWith(0, name);
    latch->setMetadata(llvm::LLVMContext::MD_loop, name);
    builder_.SetInsertPoint(after);
  }

  /// How many threads at the start of the row may run the interior version.
  Value* count_interior(const Piece& piece) {
    llvm::BasicBlock *before = builder_.GetInsertBlock(), *test = new_block(), *shorten = new_block(),
                     *after = new_block();
    builder_.CreateBr(test);
    builder_.SetInsertPoint(test);
    llvm::PHINode* count = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    thread_[thread_index] = builder_.CreateNUWSub(count, builder_.getInt32(1));
    builder_.CreateCondBr(builder_.CreateCall(piece.is_interior, thread_), after, shorten,
                          node({text("branch_weights"), number(1000), number(1)}));
    builder_.SetInsertPoint(shorten);
    Value* shorter =
        builder_.CreateAnd(builder_.CreateSub(count, builder_.getInt32(1)), ~(interior_step - 1));
    builder_.CreateCondBr(builder_.CreateIsNull(shorter), after, test);
    count->addIncoming(thread_[block_extent], before);
    count->addIncoming(shorter, shorten);
    builder_.SetInsertPoint(after);
    llvm::PHINode* result = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    result->addIncoming(count, test);
    result->addIncoming(shorter, shorten);
    return result;
  }

  /// The threads that differ only in x.
  void run_row(const Piece& piece) {
    Value* done = builder_.getInt32(0);
    llvm::SmallVector<llvm::Metadata*> general_hints;
    if (piece.interior != nullptr) {
      Value* count = count_interior(piece);
      llvm::MDNode* accesses = llvm::MDNode::getDistinct(run_.getContext(), {});
      llvm::SmallVector<llvm::Metadata*> hints;
      // Two vectors at a time hide the loop's own cost; more would leave rows of 16 threads scalar.
      const unsigned vectors = piece.interior->getInstructionCount() <= short_thread ? 2 : 1;
      hints.push_back(node({text("llvm.loop.interleave.count"), number(vectors)}));
      // LLVM 19 prices conversions of half floats as if each lane took a call.
      if (converts_halves(*piece.interior))
        hints.push_back(node({text("llvm.loop.vectorize.width"), number(8)}));
      if (piece.is_parallel) hints.push_back(node({text("llvm.loop.parallel_accesses"), accesses}));
      // Inlining hands the call's group on to each access in it.
      const auto call = [&] {
        builder_.CreateCall(piece.interior, thread_)
            ->setMetadata(llvm::LLVMContext::MD_access_group, accesses);
      };
      repeat(thread_index, done, count, call, hints);
      done = count;
      // The few threads that are left run faster one by one than under masks.
      general_hints.push_back(node({text("llvm.loop.isvectorized"), number(1)}));
    }
    repeat(
        thread_index, done, thread_[block_extent], [&] { builder_.CreateCall(piece.general, thread_); },
        general_hints);
  }

  llvm::Function& run_;
  llvm::IRBuilder<> builder_;
  std::array<Value*, thread_parameters> thread_{};
};

}  // namespace

std::string define_kernel(llvm::Module& module, const Entry& entry, const Piece& piece,
                          std::uint32_t static_shared) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type *pointer = types.getPtrTy(), *word = types.getInt32Ty();
  auto* type =
      llvm::FunctionType::get(types.getVoidTy(), {pointer, pointer, word, word, word, word, pointer}, false);
  llvm::Function* run = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage, "hone.run", module);
  run->addFnAttrs(llvm::AttrBuilder(module.getContext(), piece.general->getAttributes().getFnAttrs()));
  BlockRunner(*run).define(entry, piece);
  for (llvm::Function* part : {entry.gather, piece.general, piece.interior, piece.is_interior}) {
    if (part == nullptr) continue;
    part->setLinkage(llvm::GlobalValue::InternalLinkage);
    part->addFnAttr(llvm::Attribute::AlwaysInline);
  }

  llvm::Constant* fields =
      llvm::ConstantStruct::getAnon({run, types.getInt32(entry.max_threads), types.getInt32(static_shared)});
  auto* record = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal("hone.kernel", fields->getType()));
  record->setInitializer(fields);
  record->setConstant(true);
  return record->getName().str();
}

}  // namespace hone::backend::cpu
