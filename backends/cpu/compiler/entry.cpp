// Finds the kernel in Clang's output, and readies that for the optimizer.
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/abi.h"
#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/variables.h"
#include "backends/parameter_code.h"

namespace hone::backend::cpu {
namespace {

llvm::Constant* initializer_of(llvm::Value* variable) {
  return llvm::cast<llvm::GlobalVariable>(variable)->getInitializer();
}

/// The integers that an annotation of the kernel has, if it has that one. Each is {what, text, file, line,
/// arguments}.
std::vector<std::uint32_t> annotation_of(const llvm::Constant* kernel, llvm::StringRef name,
                                         llvm::Module& module) {
  std::vector<std::uint32_t> numbers;
  const llvm::GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr) return numbers;
  for (const llvm::Use& element : annotations->getInitializer()->operands()) {
    const auto* annotation = llvm::cast<llvm::Constant>(element);
    llvm::StringRef text;
    llvm::getConstantStringInfo(annotation->getOperand(1), text);
    if (annotation->getOperand(0) != kernel || text != name ||
        !llvm::isa<llvm::GlobalVariable>(annotation->getOperand(4)))
      continue;
    const llvm::Constant* arguments = initializer_of(annotation->getOperand(4));
    while (const auto* number =
               llvm::dyn_cast_or_null<llvm::ConstantInt>(arguments->getAggregateElement(numbers.size())))
      numbers.push_back(number->getLimitedValue(UINT16_MAX));
    break;
  }
  return numbers;
}

/// With its template arguments, and without its parameters.
std::string plain_name(const llvm::Constant& kernel) {
  std::string symbol = kernel.getName().str();
  llvm::ItaniumPartialDemangler parts;
  if (parts.partialDemangle(symbol.c_str())) return symbol;
  const std::unique_ptr<char, void (*)(void*)> name(parts.getFunctionName(nullptr, nullptr), std::free);
  if (name == nullptr) return symbol;
  return name.get();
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
  const llvm::Constant* kernel = initializer_of(module.getNamedGlobal("__hone_address"));
  entry.name = plain_name(*kernel);
  const std::vector<std::uint32_t> bounds = annotation_of(kernel, "hone.launch_bounds", module);
  entry.max_threads =
      bounds.empty() || bounds[0] == 0 ? max_block_threads : std::min(bounds[0], max_block_threads);
  const std::vector<std::uint32_t> cluster = annotation_of(kernel, "hone.cluster_dims", module);
  for (std::size_t axis = 0; axis < 3 && !cluster.empty(); ++axis)
    entry.cluster[axis] = axis < cluster.size() ? std::max(cluster[axis], 1U) : 1;
  if (llvm::GlobalVariable* hint = module.getNamedGlobal(row_multiple_symbol))
    entry.row_multiple = llvm::cast<llvm::ConstantInt>(hint->getInitializer())->getZExtValue();

  // These would keep other kernels alive, and nothing is ever destroyed on a GPU.
  for (const char* name :
       {"llvm.global.annotations", "llvm.used", "llvm.compiler.used", "llvm.global_dtors"}) {
    if (llvm::GlobalVariable* list = module.getNamedGlobal(name)) list->eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    object.setComdat(nullptr);
    // The table lets its variables' addresses escape, so they stay writable and their values unknown.
    const bool is_root = &object == entry.gather || &object == entry.call || object.hasAppendingLinkage() ||
                         object.getName() == variables_symbol;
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

}  // namespace hone::backend::cpu
