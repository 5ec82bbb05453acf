// Tells a debugger where the lowering has put a thread's variables.
#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include "backends/cpu/compiler/header_files.h"
#include "backends/cpu/compiler/lowering.h"

namespace hone::backend::cpu {
namespace {

using llvm::DIExpression;

/// Only what lies on the stack is found from every place at which a thread goes on.
llvm::AllocaInst* put_on_stack(llvm::Function& thread, ThreadParameter first, unsigned count) {
  llvm::IRBuilder<> builder(&thread.getEntryBlock(), thread.getEntryBlock().begin());
  builder.SetCurrentDebugLocation({});
  llvm::Type* type = thread.getArg(first)->getType();
  llvm::AllocaInst* copy = builder.CreateAlloca(llvm::ArrayType::get(type, count));
  for (unsigned i = 0; i < count; ++i)
    builder.CreateStore(thread.getArg(first + i), builder.CreateConstGEP1_32(type, copy, i));
  return copy;
}

llvm::DIType* describe_triple(llvm::DIBuilder& debug, llvm::DIFile* file) {
  llvm::DIType* word = debug.createBasicType("unsigned int", 32, llvm::dwarf::DW_ATE_unsigned);
  llvm::SmallVector<llvm::Metadata*> fields;
  for (const char* axis : {"x", "y", "z"})
    fields.push_back(debug.createMemberType(file, axis, file, 0, 32, 0, 32 * fields.size(), {}, word));
  return debug.createStructType(file, "", file, 0, 96, 0, {}, nullptr, debug.getOrCreateArray(fields));
}

}  // namespace

void describe_variables(const Thread& thread) {
  llvm::Function& function = *thread.function;
  llvm::DIBuilder debug(*function.getParent(), false, function.getSubprogram()->getUnit());

  llvm::AllocaInst* locals = put_on_stack(function, local_memory, 1);
  for (llvm::User* user : function.getArg(local_memory)->users()) {
    auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    if (llvm::APInt offset(64, 0);
        address != nullptr && address->accumulateConstantOffset(function.getDataLayout(), offset))
      llvm::replaceDbgDeclare(address, locals, debug, DIExpression::DerefBefore,
                              static_cast<int>(offset.getSExtValue()));
  }

  // The others are no longer global, so each inlined call of a user's function gets its own.
  llvm::SetVector<std::pair<llvm::DISubprogram*, llvm::DILocation*>> calls;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    const llvm::DILocation* place = instruction.getDebugLoc().get();
    if (place != nullptr && place->getInlinedAt() != nullptr &&
        !place->getFilename().starts_with(builtin_folder))
      calls.insert({place->getScope()->getSubprogram(), place->getInlinedAt()});
  }
  const auto declare = [&](llvm::StringRef name, llvm::DIType* type, llvm::AllocaInst* storage,
                           DIExpression* path, const llvm::DISubprogram* only) {
    for (const auto& [scope, caller] : calls) {
      if (only != nullptr && scope != only) continue;
      debug.insertDeclare(
          storage, debug.createAutoVariable(scope, name, scope->getFile(), scope->getLine(), type), path,
          llvm::DILocation::get(function.getContext(), scope->getLine(), 0, scope, caller),
          function.getEntryBlock().getTerminator());
    }
  };
  llvm::DIType* triple = describe_triple(debug, function.getSubprogram()->getFile());
  for (const auto& [name, first] : {std::pair{"threadIdx", thread_index},
                                    {"blockIdx", block_index},
                                    {"gridDim", grid_extent},
                                    {"blockDim", block_extent}})
    declare(name, triple, put_on_stack(function, first, 3), debug.createExpression(), nullptr);

  llvm::AllocaInst* shared = put_on_stack(function, shared_memory, 1);
  for (const auto& [variable, offset] : thread.shared_variables) {
    const auto* owner = llvm::dyn_cast_or_null<llvm::DILocalScope>(variable->getScope());
    declare(variable->getName(), variable->getType(), shared,
            DIExpression::prepend(debug.createExpression(), DIExpression::DerefBefore, offset),
            owner != nullptr ? owner->getSubprogram() : nullptr);
  }
  // Or else the debugger would find them there first, with no address.
  llvm::DICompileUnit* unit = function.getSubprogram()->getUnit();
  llvm::SmallVector<llvm::Metadata*> globals;
  for (llvm::DIGlobalVariableExpression* global : unit->getGlobalVariables()) {
    if (!llvm::is_contained(llvm::make_first_range(thread.shared_variables), global->getVariable()))
      globals.push_back(global);
  }
  unit->replaceGlobalVariables(llvm::MDTuple::get(function.getContext(), globals));
}

}  // namespace hone::backend::cpu
