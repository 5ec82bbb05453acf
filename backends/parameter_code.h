// A kernel parameter's type as one integer, which <hone/parameter_code.cuh> makes inside the compile.
//
//   bits 0-7    the DType
//   bit  8      is a pointer
//   bit  9      points to const
//   bits 10-31  alignment
//   bits 32-62  size
#pragma once

#include <cstdint>

#include "backends/compiler.h"

namespace hone::backend {

constexpr ParameterType unpack_parameter(std::uint64_t code) {
  return {.dtype = static_cast<DType>(code & 0xFF),
          .is_pointer = (code >> 8 & 1) != 0,
          .points_to_const = (code >> 9 & 1) != 0,
          .size = static_cast<std::uint32_t>(code >> 32),
          .alignment = static_cast<std::uint32_t>(code) >> 10};
}

}  // namespace hone::backend
