// The prelude, precompiled when hone was built. A compile reads only the declarations that it uses.
#pragma once

#include <array>
#include <string_view>

namespace hone::backend::cpu {

struct PrecompiledPrelude {
  std::string_view standard;
  /// No other version of Clang can read it.
  std::string_view clang_version;
  std::string_view bytes;
};

/// Defined by the file that ../precompiler writes.
extern const std::array<PrecompiledPrelude, 2> precompiled_preludes;

}  // namespace hone::backend::cpu
