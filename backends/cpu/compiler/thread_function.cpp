#include "backends/cpu/compiler/thread_function.h"

#include <llvm/IR/Instructions.h>

namespace hone::backend::cpu {

bool derives_from(const llvm::Value* value, ThreadParameter parameter, unsigned steps) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(value)) return argument->getArgNo() == parameter;
  const bool is_arithmetic = llvm::isa<llvm::BinaryOperator, llvm::CastInst, llvm::GetElementPtrInst,
                                       llvm::ICmpInst, llvm::SelectInst>(value);
  return steps != 0 && is_arithmetic &&
         llvm::any_of(
             llvm::cast<llvm::Instruction>(value)->operand_values(),
             [&](const llvm::Value* operand) { return derives_from(operand, parameter, steps - 1); });
}

bool has_few_terms(const llvm::Value* condition) {
  constexpr std::size_t max_terms = 64;
  llvm::SmallVector<const llvm::Value*> terms{condition};
  for (std::size_t next = 0; next < terms.size() && terms.size() <= max_terms; ++next) {
    if (llvm::isa<llvm::BinaryOperator, llvm::SelectInst>(terms[next]))
      llvm::append_range(terms, llvm::cast<llvm::User>(terms[next])->operand_values());
  }
  return terms.size() <= max_terms;
}

}  // namespace hone::backend::cpu
