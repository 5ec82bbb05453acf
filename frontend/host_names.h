// The headers and words by which host code is known.
#pragma once

#include <string_view>

namespace hone::frontend {

/// Whether it is of a library that kernels never use, wherever it may lie.
bool is_host_library(std::string_view header);
/// Whether it is a well-known header that only a host can use, unless the user's folders have their own.
bool is_host_header(std::string_view header);

/// Whether it is of a large library that is made for kernels, and so needs no change.
bool is_device_library(std::string_view header);

bool is_host_word(std::string_view word);
/// The same for `space::name`.
bool is_host_name(std::string_view space, std::string_view name);

/// CUDA's name for one of PyTorch's narrow floats; empty for any other name.
std::string_view cuda_type_for(std::string_view torch_type);

}  // namespace hone::frontend
