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

// These are for all lanes. A vector of records has the fields of the first lane, then those of the second.

void load_records(const RecordAccess& access, Lanes& lanes);
/// The vector of which `load_records` has taken this field.
llvm::Value* loaded_records(llvm::Value* field, const Lanes& lanes);
/// A vector of records with these fields.
llvm::Value* interleave(llvm::ArrayRef<llvm::Value*> fields, const Lanes& lanes);
void store_records(const RecordAccess& access, llvm::Value* records, Lanes& lanes);

}  // namespace hone::backend::cpu
