// The headers that kernels include, compiled in from backends/headers.
#pragma once

#include <hone/device.h>

#include <string_view>
#include <vector>

namespace hone::backend {

struct BuiltinHeader {
  /// As written between angle brackets.
  std::string_view name;
  /// Followed by a NUL.
  std::string_view text;
};

/// Those in headers/common, and those in headers/cpu or headers/cuda.
std::vector<BuiltinHeader> builtin_headers(hone::Device::Kind kind);

/// A digest of their names and text, made when hone was built.
std::string_view builtin_headers_digest(hone::Device::Kind kind);

}  // namespace hone::backend
