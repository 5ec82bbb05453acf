#pragma once

#include <filesystem>
#include <string>

namespace hone::cli {

/// All of a file or a pipe. Throws Error, naming it, if it cannot be read or has more than `max_bytes`.
std::string read_bytes(const std::filesystem::path& file, std::size_t max_bytes);

}  // namespace hone::cli
