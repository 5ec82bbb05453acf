// What a program has that links a compiler of its own, such as LLVM.
#include <cstdint>

struct Descriptor {
  std::uint32_t version = 1;
  std::uint32_t action = 0;
  void* subject = nullptr;
  void* first = nullptr;
};

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
Descriptor __jit_debug_descriptor;
/// hone must call its own.
void __jit_debug_register_code() { __builtin_trap(); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
}
#pragma GCC visibility pop
