// The variables that the host fills.
#pragma once

#include "backends/compiler.h"

namespace llvm {
class Module;
}

namespace hone::backend::cpu {

/// To append to the source: `variables_symbol`, and a table of the variables' codes and bytes.
std::string variable_tables(const CompileRequest& request);

/// Call it before `isolate_entry`.
std::vector<Variable> read_variables(const llvm::Module& module);

}  // namespace hone::backend::cpu
