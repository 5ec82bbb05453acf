// Turns a thread's state, which the source has in variables, into parameters of one function.
#include <fmt/format.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/options.h"

namespace hone::backend::cpu {
namespace {

/// In the order of ThreadParameter.
constexpr std::array<llvm::StringLiteral, 4> builtin_variables{"threadIdx", "blockIdx", "gridDim",
                                                               "blockDim"};

/// CUDA's limits.
constexpr std::uint64_t max_static_shared = 48 << 10, max_local_bytes = 512 << 10;

void replace_variable(llvm::GlobalVariable& variable, llvm::Value* address) {
  variable.removeDeadConstantUsers();
  llvm::convertUsersOfConstantsToInstructions({&variable});
  for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
    auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(use.getUser());
    if (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::threadlocal_address) {
      call->replaceAllUsesWith(address);
      call->eraseFromParent();
    } else {
      use.set(address);
    }
  }
}

/// Each becomes a local variable, and so soon a value.
void replace_builtin_variables(llvm::Function& thread, llvm::IRBuilder<>& builder) {
  for (unsigned i = 0; i < builtin_variables.size(); ++i) {
    llvm::GlobalVariable* variable = thread.getParent()->getNamedGlobal(builtin_variables[i]);
    if (variable == nullptr) continue;
    llvm::Value* local = builder.CreateAlloca(llvm::ArrayType::get(builder.getInt32Ty(), 3));
    for (unsigned axis = 0; axis < 3; ++axis) {
      builder.CreateStore(thread.getArg(3 * i + axis),
                          builder.CreateConstGEP1_32(builder.getInt32Ty(), local, axis));
    }
    replace_variable(*variable, local);
  }
}

/// Lays out the static variables; all the `extern` ones begin where those end, which is returned.
std::uint32_t replace_shared_variables(llvm::Function& thread, llvm::IRBuilder<>& builder) {
  const llvm::DataLayout& layout = thread.getDataLayout();
  const auto place = [&](llvm::GlobalVariable& variable, std::uint64_t offset) {
    replace_variable(variable,
                     builder.CreateConstGEP1_64(builder.getInt8Ty(), thread.getArg(shared_memory), offset));
  };
  std::uint64_t end = 0;
  // Kernels cast dynamic shared memory to any vector type.
  llvm::Align dynamic_alignment(16);
  std::vector<llvm::GlobalVariable*> dynamic;
  for (llvm::GlobalVariable& variable : thread.getParent()->globals()) {
    if (!variable.isThreadLocal() || variable.use_empty()) continue;
    const llvm::Align alignment = layout.getPreferredAlign(&variable);
    if (alignment > shared_alignment) {
      throw Refusal(
          fmt::format("error: __shared__ memory can be aligned to at most {} bytes\n", shared_alignment));
    }
    if (variable.isDeclaration()) {
      dynamic.push_back(&variable);
      dynamic_alignment = std::max(dynamic_alignment, alignment);
    } else {
      const std::uint64_t offset = llvm::alignTo(end, alignment);
      place(variable, offset);
      end = offset + layout.getTypeAllocSize(variable.getValueType());
    }
  }
  if (end > max_static_shared) {
    throw Refusal(
        fmt::format("error: the kernel has {} bytes of static __shared__ memory, and the limit is {}; use "
                    "`extern __shared__` for more\n",
                    end, max_static_shared));
  }
  if (!dynamic.empty()) end = llvm::alignTo(end, dynamic_alignment);
  for (llvm::GlobalVariable* variable : dynamic) place(*variable, end);
  return end;
}

/// Beyond the GPU's limit, a kernel could overflow the stack of the thread that runs it.
void check_local_memory(const llvm::Function& function) {
  std::uint64_t bytes = 0;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
      bytes += local->getAllocationSize(function.getDataLayout()).value_or(llvm::TypeSize::getZero());
    }
  }
  if (bytes > max_local_bytes) {
    throw Refusal(fmt::format("error: a thread has {} bytes of local variables, and the limit is {}\n", bytes,
                              max_local_bytes));
  }
}

llvm::Function* declare_thread(llvm::Module& module, const Entry& entry) {
  llvm::LLVMContext& context = module.getContext();
  std::vector<llvm::Type*> types(thread_parameters, llvm::Type::getInt32Ty(context));
  types[launch_arguments] = types[shared_memory] = llvm::PointerType::get(context, 0);
  llvm::Function* thread =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), types, false),
                             llvm::GlobalValue::ExternalLinkage, "hone.thread", module);
  // The CPU and its features. The other attributes were inferred, and no longer hold.
  for (const llvm::Attribute& attribute : entry.call->getAttributes().getFnAttrs()) {
    if (attribute.isStringAttribute()) thread->addFnAttr(attribute);
  }
  thread->setDoesNotThrow();
  thread->addDereferenceableParamAttr(launch_arguments, entry.arguments_size);
  thread->addParamAttr(launch_arguments,
                       llvm::Attribute::getWithAlignment(context, llvm::Align(entry.arguments_alignment)));
  return thread;
}

}  // namespace

bool is_thread_state(const llvm::GlobalVariable& variable) {
  return variable.isThreadLocal() || llvm::is_contained(builtin_variables, variable.getName());
}

void inline_users_of_thread_state(llvm::Module& module) {
  llvm::SetVector<llvm::Value*> reached;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!is_thread_state(variable)) continue;
    if (!variable.isThreadLocal()) variable.setConstant(true);
    reached.insert(&variable);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    llvm::Value* value = reached[next];
    if (auto* function = llvm::dyn_cast<llvm::Function>(value)) {
      function->removeFnAttr(llvm::Attribute::OptimizeNone);
      function->removeFnAttr(llvm::Attribute::NoInline);
      function->addFnAttr(llvm::Attribute::AlwaysInline);
    }
    for (llvm::User* user : value->users()) {
      auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
      reached.insert(instruction != nullptr ? instruction->getFunction() : user);
    }
  }
}

Thread make_thread(llvm::Module& module, const Entry& entry) {
  for (const llvm::Function& function : module) check_local_memory(function);
  llvm::StripDebugInfo(module);
  llvm::Function* thread = declare_thread(module, entry);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", thread));
  llvm::CallInst* call = builder.CreateCall(entry.call, {thread->getArg(launch_arguments)});
  builder.CreateRetVoid();
  llvm::InlineFunctionInfo inlining;
  if (const llvm::InlineResult result = llvm::InlineFunction(*call, inlining, true); !result.isSuccess()) {
    throw Refusal(fmt::format("error: the kernel cannot run on the CPU: {}\n", result.getFailureReason()));
  }
  entry.call->deleteBody();

  // Expanding constants adds instructions before the first one, so these go in a block of their own.
  llvm::BasicBlock* start = &thread->getEntryBlock();
  start->splitBasicBlock(start->getFirstNonPHIOrDbgOrAlloca());
  builder.SetInsertPoint(start->getTerminator());
  replace_builtin_variables(*thread, builder);
  const std::uint32_t static_shared = replace_shared_variables(*thread, builder);

  // The optimizer has had its use of these; in a loop they would only be in the way.
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*thread))) {
    if (llvm::isa<llvm::AssumeInst>(instruction)) instruction.eraseFromParent();
  }
  return {thread, static_shared};
}

}  // namespace hone::backend::cpu
