#pragma once

namespace hone::backend::cpu {

/// If the host fills any of a kernel's variables, an array of their addresses.
inline constexpr const char* variables_symbol = "__hone_variables";

}  // namespace hone::backend::cpu
