// NumPy's file format:
//
//   "\x93NUMPY"  major minor  length  header  elements
//
// `length` counts the header's bytes; it is little-endian, 2 bytes in version 1 and 4 in versions 2 and 3.
#pragma once

#include <filesystem>

#include "engine/cli/input/array.h"

namespace hone::cli {

constexpr std::string_view npy_magic = "\x93NUMPY";

/// Reads a file or a pipe, in any byte order and layout. `stated` is the dtype that the user gave, if
/// any. Throws Error, naming the file and the cause.
Array read_npy(const std::filesystem::path& path, std::optional<DType> stated = {});

/// All that comes before `array.bytes` in a .npy file.
std::string npy_preamble(const Array& array);

}  // namespace hone::cli
