// LLVM's optimizer and code generator, set up for one CPU.
#pragma once

#include <memory>
#include <string>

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

  /// Inlines and simplifies, and unrolls short loops as a GPU compiler does. Vectorizes nothing.
  void simplify(llvm::Module& module) const;
  /// Turns local variables into values, and folds what that exposes.
  void tidy(llvm::Module& module) const;
  /// Optimizes in full, and returns an object file.
  std::string emit(llvm::Module& module) const;

 private:
  std::unique_ptr<llvm::TargetMachine> target_;
};

}  // namespace hone::backend::cpu
