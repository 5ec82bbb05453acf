// Elements as doubles and as text.
#pragma once

#include <hone/dtype.h>

#include <cstddef>
#include <string>

namespace hone::trial {

/// The exact values of `count` adjacent floating-point elements, which need not be aligned.
void decode_floats(DType dtype, const std::byte* elements, std::size_t count, double* values);

/// Enough digits to tell it from its neighbours. For fp8 and opaque elements, the bits as well.
std::string format_element(DType dtype, const std::byte* element, std::size_t size);

}  // namespace hone::trial
