// Readies Clang's output for the optimizer.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cmath>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/parameter_code.h"

namespace hone::backend::cpu {
namespace {

llvm::Constant* initializer_of(llvm::Value* variable) {
  return llvm::cast<llvm::GlobalVariable>(variable)->getInitializer();
}

/// An annotation is {what, text, file, line, arguments}.
std::uint32_t launch_bound(const llvm::GlobalVariable* annotations, const llvm::Constant* kernel) {
  if (annotations == nullptr) return max_block_threads;
  for (const llvm::Use& element : annotations->getInitializer()->operands()) {
    const auto* annotation = llvm::cast<llvm::Constant>(element);
    llvm::StringRef text;
    llvm::getConstantStringInfo(annotation->getOperand(1), text);
    if (annotation->getOperand(0) != kernel || text != "hone.launch_bounds") continue;
    const auto* bound =
        llvm::dyn_cast<llvm::ConstantInt>(initializer_of(annotation->getOperand(4))->getAggregateElement(0U));
    if (bound != nullptr && !bound->isZero()) return bound->getLimitedValue(max_block_threads);
  }
  return max_block_threads;
}

/// PTX converts to 32 or 64 bits, and truncates from there. NaN gives zero from a float to 32 bits, and
/// otherwise the top bit alone. Unlike LLVM's saturating casts, this vectorizes.
llvm::Value* saturate(llvm::IntrinsicInst& cast, bool is_signed) {
  llvm::IRBuilder<> builder(&cast);
  llvm::Value* value = cast.getArgOperand(0);
  const unsigned bits = std::max(32U, cast.getType()->getIntegerBitWidth());
  llvm::Type* wide = builder.getIntNTy(bits);
  const auto real = [&](double number) { return llvm::ConstantFP::get(value->getType(), number); };
  const double limit = std::ldexp(1.0, static_cast<int>(is_signed ? bits - 1 : bits));
  llvm::Value* zero = builder.getIntN(bits, 0);
  llvm::Value* top_bit = builder.getInt(llvm::APInt::getSignMask(bits));
  llvm::Value* largest =
      builder.getInt(is_signed ? llvm::APInt::getSignedMaxValue(bits) : llvm::APInt::getMaxValue(bits));

  llvm::Value* result = is_signed ? builder.CreateFPToSI(value, wide) : builder.CreateFPToUI(value, wide);
  result = builder.CreateSelect(builder.CreateFCmpOGE(value, real(limit)), largest, result);
  result = builder.CreateSelect(builder.CreateFCmpOLT(value, real(is_signed ? -limit : 0)),
                                is_signed ? top_bit : zero, result);
  result = builder.CreateSelect(builder.CreateFCmpUNO(value, value),
                                bits == 32 && value->getType()->isFloatTy() ? zero : top_bit, result);
  return builder.CreateTrunc(result, cast.getType());
}

}  // namespace

Entry isolate_entry(llvm::Module& module) {
  Entry entry{.gather = module.getFunction("__hone_gather"), .call = module.getFunction("__hone_thread")};
  const auto* facts = llvm::cast<llvm::ConstantDataArray>(
      initializer_of(module.getNamedGlobal("__hone_facts"))->getAggregateElement(0U));
  entry.arguments_size = facts->getElementAsInteger(0);
  entry.arguments_alignment = facts->getElementAsInteger(1);
  for (unsigned i = 2; i < facts->getNumElements(); ++i) {
    entry.parameters.push_back(unpack_parameter(facts->getElementAsInteger(i)));
  }
  entry.max_threads = launch_bound(module.getNamedGlobal("llvm.global.annotations"),
                                   initializer_of(module.getNamedGlobal("__hone_address")));

  // These would keep other kernels alive, and nothing is ever destroyed on a GPU.
  for (const char* name :
       {"llvm.global.annotations", "llvm.used", "llvm.compiler.used", "llvm.global_dtors"}) {
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    const bool is_root = &object == entry.gather || &object == entry.call || object.hasAppendingLinkage();
    if (object.isDeclaration() || is_root) continue;
    // A __shared__ variable keeps its shape only while the optimizer thinks that others may see it.
    object.setLinkage(object.isThreadLocal() ? llvm::GlobalValue::LinkOnceAnyLinkage
                                             : llvm::GlobalValue::InternalLinkage);
  }
  for (llvm::GlobalAlias& alias : module.aliases()) alias.setLinkage(llvm::GlobalValue::InternalLinkage);
  for (llvm::Function& function : module) {
    // Clang calls the initializer of an `extern thread_local` variable if there is one. There is none.
    if (function.hasExternalWeakLinkage() && function.getName().starts_with("_ZTH")) {
      function.replaceAllUsesWith(llvm::Constant::getNullValue(function.getType()));
    }
    // Two calls merged into one have no line to be refused by.
    if (function.isDeclaration() && function.getName().contains("__"))
      function.addFnAttr(llvm::Attribute::NoMerge);
  }
  return entry;
}

void match_gpu_arithmetic(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
      if (llvm::isa<llvm::FPMathOperator>(instruction) && instruction.getType()->isDoubleTy()) {
        instruction.setHasAllowReciprocal(false);
      }
      auto* cast = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (cast == nullptr) continue;
      const bool is_signed = cast->getIntrinsicID() == llvm::Intrinsic::fptosi_sat;
      if (!is_signed && cast->getIntrinsicID() != llvm::Intrinsic::fptoui_sat) continue;
      if (!cast->getType()->isIntegerTy() || cast->getType()->getIntegerBitWidth() > 64) continue;
      cast->replaceAllUsesWith(saturate(*cast, is_signed));
      cast->eraseFromParent();
    }
  }
}

}  // namespace hone::backend::cpu
