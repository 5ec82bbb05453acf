// nvcc includes much of the C library unasked, so a condition on one of its macros finds it defined.
#pragma once

#include <map>
#include <vector>

#include "frontend/source/words.h"

namespace hone::frontend {

/// The constants among those macros, with glibc's values on 64-bit Linux.
const std::map<std::string, std::string, std::less<>>& implicit_macros();

/// The lines that define those of `implicit_macros`, unless the compiler has them.
std::string define_implicit_macros(const Words& names);

/// Whether it is a standard header from which a kernel has that one of `implicit_macros`.
bool brings(std::string_view header, std::string_view macro);

/// The well-known headers of the system that define the macro, and that no kernel's compiler has.
std::vector<std::string_view> system_headers_with(std::string_view macro);

/// "cfloat" or "cstdint" if the macro may be one of that header's, which nvcc has only if asked; else empty.
std::string_view header_of_limit(std::string_view macro);
/// The same for a header that is, or includes, one of the two.
std::string_view limits_in(std::string_view header);

}  // namespace hone::frontend
