// The NAME=VALUE pairs of a command line. All that is here throws UsageError, and opens no file.
#pragma once

#include <hone/value.h>

#include <complex>
#include <filesystem>
#include <variant>

#include "engine/cli/input/array.h"

namespace hone::cli {

struct Assignment {
  std::string name;
  std::string value;
};

/// Splits at the first `=`. `form` is what a message asks for, such as "--save NAME=FILE".
Assignment parse_assignment(std::string_view text, std::string_view form);

/// `@file.npy` or `bf16@file.npy`.
struct FileTensor {
  std::filesystem::path path;
  std::optional<DType> dtype;
  bool operator==(const FileTensor&) const = default;
};

/// `f32[1024,64]`, and the words that may follow it.
struct TensorValue {
  /// The bytes from the lowest element to the end of the highest.
  struct Span {
    std::size_t bytes = 0;
    /// Where among them the element lies whose indices are all zero.
    std::size_t origin = 0;
  };
  enum class Passing : std::uint8_t { tensor, pointer, void_pointer };

  std::size_t item_size() const { return dtype == DType::opaque ? struct_size : size_of(dtype); }
  /// Throws Error if it is too large.
  Span span() const;

  DType dtype;
  Shape shape;
  /// Of `bytes12[…]`, whose dtype is opaque.
  std::size_t struct_size = 0;
  /// Empty for row-major.
  Shape strides;
  /// The tensor whose memory it shares, if any.
  std::string memory;
  /// Of its span in that memory or its own, in bytes.
  std::size_t offset = 0;
  /// The file of its span. Without one, that is random.
  std::filesystem::path data;
  Passing passing = Passing::tensor;
  bool is_const = false;
  bool is_checked = false;
  /// Of `f32[?]`, which counts as one element.
  bool is_unsized = false;

  bool operator==(const TensorValue&) const = default;
};

/// `f32(2.5)` or `u64(7)`. An integer's bits are extended to 64.
struct TypedNumber {
  DType dtype;
  std::uint64_t bits;
  bool operator==(const TypedNumber&) const = default;
};

/// `bytes(01ff)` for a struct, or `c64(1-2j)`.
struct ObjectValue {
  DType dtype;
  std::string bytes;
  bool is_checked = false;
  bool operator==(const ObjectValue&) const = default;
};

/// `default`.
struct Omitted {
  bool operator==(const Omitted&) const = default;
};

/// `(2,3,4)`, or `{}` for a struct that needs no field.
struct Tuple {
  bool has_fields = false;
  /// The text of each.
  std::vector<std::string> items;
  bool operator==(const Tuple&) const = default;
};

/// An integer is unsigned only from 2^63 up.
using ArgumentValue =
    std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, FileTensor, TensorValue,
                 std::complex<double>, Tuple, TypedNumber, ObjectValue, Omitted>;

ArgumentValue parse_argument(const Assignment& assignment);

/// Whether `name[…]` is a tensor.
bool is_element_type(std::string_view name);

/// What a directive takes: a number, `true`, `false`, `null`, a list, a quoted string or a C++ name.
Value parse_option(const Assignment& assignment);

}  // namespace hone::cli
