// gdb's interface for compilers that work at run time, which LLDB follows too.
#pragma once

#include <cstdint>
#include <string>

namespace hone::backend::cpu {

/// While it lives, a debugger knows the object, even one that attaches later. Hold `lock_against_fork()` to
/// make or destroy one.
class GdbEntry {
 public:
  explicit GdbEntry(std::string object);
  GdbEntry(const GdbEntry&) = delete;
  GdbEntry& operator=(const GdbEntry&) = delete;
  ~GdbEntry();

  /// As the debugger reads it.
  struct Node {
    Node* next;
    Node* previous;
    const char* bytes;
    std::uint64_t size;
  };

 private:
  const std::string object_;
  Node node_;
};

}  // namespace hone::backend::cpu
