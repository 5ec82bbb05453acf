#include "backends/cpu/compiler/variables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include "backends/cpu/variables.h"
#include "backends/parameter_code.h"

namespace hone::backend::cpu {

std::string variable_tables(const CompileRequest& request) {
  if (request.variables.empty()) return "";
  std::string addresses, facts;
  for (const std::string& variable : request.variables) {
    addresses += variable + ", ";
    for (const char* fact : {"value", "bytes"})
      facts += "::hone::detail::VariableCode<decltype(" + variable + ")>::" + fact + ", ";
  }
  return "extern \"C\" const volatile void* const " + std::string(variables_symbol) + "[] = {" + addresses +
         "};\nextern \"C\" const unsigned long long __hone_variable_facts[] = {" + facts + "};\n";
}

std::vector<Variable> read_variables(const llvm::Module& module) {
  std::vector<Variable> variables;
  const llvm::GlobalVariable* table = module.getNamedGlobal("__hone_variable_facts");
  if (table == nullptr) return variables;
  const auto* words = llvm::cast<llvm::ConstantDataArray>(table->getInitializer());
  for (unsigned i = 0; i < words->getNumElements(); i += 2) {
    variables.push_back({.type = unpack_parameter(words->getElementAsInteger(i)),
                         .bytes = words->getElementAsInteger(i + 1)});
  }
  return variables;
}

}  // namespace hone::backend::cpu
