#pragma once

#include <hone/dtype.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hone::cli {

using Shape = std::vector<std::int64_t>;

/// A tensor's elements on the host: row-major and little-endian.
struct Array {
  DType dtype;
  Shape shape;
  std::string bytes;
};

/// The bytes of such an array, or nothing from 2^63 up. No dimension may be negative.
std::optional<std::size_t> count_bytes(DType dtype, const Shape& shape);

/// `count` bytes of random elements that depend on `name` and on nothing else. Floats are uniform from -1 to
/// 1 (e8m0, which has no sign: 1/8 to 8), and integers from 0 to 15. Structs are filled with floats.
std::string random_bytes(DType dtype, std::size_t count, std::string_view name);

}  // namespace hone::cli
