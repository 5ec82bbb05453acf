// What can be told of a binary from its bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hone::cli {

/// The most registers that a function of the cubin has for each thread; none for other code.
std::optional<unsigned> registers_of(std::string_view code);

/// An object file's assembly, by objdump; else a line that says why there is none.
std::string disassemble(std::string_view code);

}  // namespace hone::cli
