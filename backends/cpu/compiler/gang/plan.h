// What a gang does wherever its lanes may not agree.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "backends/cpu/compiler/gang/records.h"
#include "backends/cpu/compiler/gang/region.h"
#include "backends/cpu/compiler/thread_function.h"
#include "backends/cpu/compiler/waits.h"

namespace hone::backend::cpu {

struct Plan {
  explicit Plan(Shapes value_shapes) : shapes(std::move(value_shapes)) {}

  Shapes shapes;
  /// The branches after which lanes that disagree run under masks.
  llvm::DenseMap<const llvm::Instruction*, std::unique_ptr<Region>> regions;
  std::vector<RecordAccess> records;
  /// The index in `records` of each of their fields.
  llvm::DenseMap<const llvm::Instruction*, std::size_t> record_of;
  /// For each other branch that may part the lanes, and each guess: the instruction at which the threads go
  /// on alone. It comes earlier, with no effect in between, so that many can share it. Null is the kernel's
  /// start.
  llvm::MapVector<const llvm::Instruction*, llvm::Instruction*> breakups;
  /// Whether gangs run row after row of the grid.
  bool runs_rows = false;
};

/// Whether a gang can hold all the thread's values, and run all its instructions.
bool can_widen(const llvm::Function& thread);

/// Rewrites the thread so that fewer of its shapes rest on guesses. `shapes` are stale afterwards.
void widen_indices(llvm::Function& thread, const Shapes& shapes);

/// `thread` has its loops in LCSSA form, and one return. `machine` has the gangs' size and the locals'.
Plan make_plan(llvm::Function& thread, const Places& places, const StateMachine& machine);

/// Whether a gang is likely to beat its threads run one by one.
bool is_worthwhile(llvm::Function& thread, const Plan& plan);

}  // namespace hone::backend::cpu
