// LLVM's optimizer and code generator, set up for one CPU.
#pragma once

#include <memory>
#include <string>

#include "backends/cpu/compiler/lowering.h"
#include "backends/cpu/compiler/options.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace hone::backend::cpu {

class Machine {
 public:
  /// Throws DeviceError if LLVM cannot make code for this host's architecture.
  explicit Machine(const Options& options);
  ~Machine();

  /// Inlines what must be.
  void flatten(llvm::Module& module) const;
  /// Inlines and simplifies, and unrolls short loops as a GPU compiler does. Vectorizes nothing.
  void simplify(llvm::Module& module) const;
  /// Turns local variables into values, and gives the code the form that `make_plan` needs.
  void tidy(llvm::Module& module) const;
  /// Optimizes as suits `states`, and returns an object file.
  std::string emit(llvm::Module& module, const StateMachine& states) const;

 private:
  std::unique_ptr<llvm::TargetMachine> target_;
  bool optimizes_;
};

}  // namespace hone::backend::cpu
