// Accesses to the fields of adjacent records, such as float4s. A gang makes them as one, with shuffles.
#pragma once

#include <vector>

#include "backends/cpu/compiler/gang/lanes.h"

namespace hone::backend::cpu {

struct RecordAccess {
  /// All loads, or all stores, of one type. Null for a field that is not loaded.
  llvm::SmallVector<llvm::Instruction*, 4> fields;
  /// The one at which the gang makes them all: the first load, or the last store.
  llvm::Instruction* leader = nullptr;
};

/// Moves the stores of each next to one another.
std::vector<RecordAccess> find_record_accesses(llvm::Function& thread, const Shapes& shapes);

/// With all lanes.
void emit_record_access(const RecordAccess& access, Lanes& lanes);

}  // namespace hone::backend::cpu
