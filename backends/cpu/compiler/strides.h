// How values change from one thread of a row to the next.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <cstdint>
#include <optional>

namespace llvm {
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace hone::backend::cpu {

/// Finds the values of a thread function that are `start + stride * threadIdx.x`, with a constant stride
/// and a start that can be computed ahead of the thread, from its other parameters.
class Strides {
 public:
  /// So that a stride times a thread's index stays far inside 32 bits.
  static constexpr std::int64_t largest = 1 << 20;

  explicit Strides(const llvm::Function& thread);

  /// In bytes for a pointer; 0 for a value that all the threads share. It takes for granted that no
  /// integer wraps between threads before it is widened.
  std::optional<std::int64_t> of(const llvm::Value* value) const;

 private:
  std::optional<std::int64_t> derive(const llvm::Instruction& instruction) const;

  const llvm::Function& thread_;
  llvm::DenseMap<const llvm::Value*, std::int64_t> strides_;
};

}  // namespace hone::backend::cpu
