// What can be told of a binary from its bytes.
#pragma once

#include <string>
#include <string_view>

namespace hone::cli {

/// An object file's assembly, by objdump; else a line that says why there is none.
std::string disassemble(std::string_view code);

}  // namespace hone::cli
