#pragma once

#include <string>

namespace hone::bench {

/// Compiles C++ to an object in memory, in this process, as `clang++ -O3 -march=native -fPIC -c` would.
/// Throws if Clang refuses it.
void compile_with_clang(const std::string& source);

}  // namespace hone::bench
