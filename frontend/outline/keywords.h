// The words that C++ and CUDA give every source.
#pragma once

#include <string_view>

namespace hone::frontend {

/// Such as `unsigned`, `uint32_t`, `float4` or `__half`.
bool is_builtin_type(std::string_view word);
/// Such as `const`, `static`, `struct` or `__device__`: a word of a declaration that names nothing.
bool is_specifier(std::string_view word);
/// Such as `return`, `sizeof` or `nullptr`: a word of a statement or an expression.
bool is_operation(std::string_view word);

/// Whether it has no small letters, as is usual for a macro.
bool is_in_capitals(std::string_view word);

}  // namespace hone::frontend
