// The steps that turn the IR of one CUDA thread into a function that runs blocks, in the order that
// compiler.cpp takes them. Those that refuse a kernel throw Refusal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/compiler.h"

namespace llvm {
class Function;
class GlobalVariable;
class Module;
}  // namespace llvm

namespace hone::backend::cpu {

/// What <hone/entry.cuh>'s epilogue defines.
struct Entry {
  /// `void (Arguments* to, void** parameters)`
  llvm::Function* gather = nullptr;
  /// `void (const Arguments*)`: calls the kernel.
  llvm::Function* call = nullptr;
  std::uint64_t arguments_size = 0;
  std::uint64_t arguments_alignment = 0;
  std::vector<ParameterType> parameters;
  std::uint32_t max_threads = 0;
};

/// Reads the epilogue, and leaves its two functions as the module's only roots.
Entry isolate_entry(llvm::Module& module);

/// Makes casts to integers saturate as the GPU's do, and keeps fast math away from doubles.
void match_gpu_arithmetic(llvm::Module& module);

/// Whether it is threadIdx or its kin, or __shared__: something that only a thread function can reach.
bool is_thread_state(const llvm::GlobalVariable& variable);

/// Has every function that touches the thread's state inlined into its callers.
void inline_users_of_thread_state(llvm::Module& module);

/// Refuses, by name and line, what the simplified kernel still reaches and the CPU cannot run.
/// `file` is blamed for what has no line.
void refuse_unsupported(llvm::Module& module, const Entry& entry, const std::string& file);

/// The parameters of a thread function. Each of the four built-in variables takes three: x, y, z.
enum ThreadParameter : std::uint8_t {
  thread_index = 0,
  block_index = 3,
  grid_extent = 6,
  block_extent = 9,
  launch_arguments = 12,
  shared_memory = 13,
  thread_parameters = 14,
};

/// One thread, as a function of its parameters alone.
struct Thread {
  llvm::Function* function = nullptr;
  std::uint32_t static_shared = 0;
};

Thread make_thread(llvm::Module& module, const Entry& entry);

/// Code that each thread of a block runs before any runs what follows. A kernel without barriers is
/// one piece. The functions take a thread's parameters.
struct Piece {
  /// Right for any thread.
  llvm::Function* general = nullptr;
  /// If not null, a version whose bounds checks are gone and whose indices cannot wrap.
  llvm::Function* interior = nullptr;
  /// Whether `interior` is right for all the threads of a row, from x = 0 up to and including this one.
  llvm::Function* is_interior = nullptr;
  /// Whether threads may run as the lanes of a vector with no check on their addresses.
  bool is_parallel = false;
};

Piece make_piece(llvm::Function& thread);

/// Defines the KernelRecord of abi.h, with its loops over blocks and threads, and returns its name.
std::string define_kernel(llvm::Module& module, const Entry& entry, const Piece& piece,
                          std::uint32_t static_shared);

}  // namespace hone::backend::cpu
