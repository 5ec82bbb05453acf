// __shared__ variables, which Clang has compiled as thread_local ones.
#include <fmt/format.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/options.h"

namespace hone::backend::cpu {
namespace {

/// CUDA's limit.
constexpr std::uint64_t max_static_shared = 48 << 10;

/// Has every test of a guard find that its variable is constructed already.
void set_guard(llvm::Value& guard) {
  for (llvm::User* user : llvm::make_early_inc_range(guard.users())) {
    if (auto* test = llvm::dyn_cast<llvm::LoadInst>(user)) {
      test->replaceAllUsesWith(llvm::ConstantInt::get(test->getType(), 1));
    } else if (llvm::isa<llvm::IntrinsicInst>(user)) {
      set_guard(*user);
    }
  }
}

bool holds_objects(const llvm::Type* type) {
  return type->isArrayTy() ? holds_objects(type->getArrayElementType()) : type->isStructTy();
}

}  // namespace

void match_gpu_shared_variables(llvm::Module& module) {
  llvm::GlobalVariable* dynamic = nullptr;
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.isThreadLocal()) continue;
    if (variable.getName().starts_with("_ZGV") || variable.getName() == "__tls_guard") {
      set_guard(variable);
    } else if (!variable.isDeclaration()) {
      if (holds_objects(variable.getValueType()))
        variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
    } else if (dynamic == nullptr) {
      dynamic = &variable;
    } else {
      const llvm::DataLayout& layout = module.getDataLayout();
      dynamic->setAlignment(std::max(layout.getPreferredAlign(dynamic), layout.getPreferredAlign(&variable)));
      variable.replaceAllUsesWith(dynamic);
    }
  }
}

void place_shared_variables(Thread& result, llvm::Instruction& start) {
  llvm::IRBuilder<> builder(&start);
  llvm::Function& thread = *result.function;
  const llvm::DataLayout& layout = thread.getDataLayout();
  const auto place = [&](llvm::GlobalVariable& variable, std::uint64_t offset) {
    replace_variable(variable,
                     builder.CreateConstGEP1_64(builder.getInt8Ty(), thread.getArg(shared_memory), offset),
                     thread);
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
    variable.getDebugInfo(descriptions);
    for (const auto* description : descriptions)
      result.shared_variables.emplace_back(description->getVariable(), offset);
  };
  std::uint64_t end = 0;
  // Kernels cast dynamic shared memory to any vector type.
  llvm::Align dynamic_alignment(16);
  std::vector<llvm::GlobalVariable*> dynamic;
  for (llvm::GlobalVariable& variable : thread.getParent()->globals()) {
    if (!variable.isThreadLocal() || variable.use_empty()) continue;
    const llvm::Align alignment = layout.getPreferredAlign(&variable);
    if (alignment > max_alignment) {
      throw Refusal(
          fmt::format("error: __shared__ memory can be aligned to at most {} bytes\n", max_alignment));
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
  result.static_shared = end;
}

}  // namespace hone::backend::cpu
