// What a kernel's declaration and directives tell of its arguments, with no call and no compiler. Not part of
// the API.
#pragma once

#include <hone/dtype.h>
#include <hone/value.h>

#include <string>
#include <vector>

namespace hone::detail {

/// A parameter, a field, or any item of a list.
struct Slot {
  enum class Kind : std::uint8_t { unknown, tensor, number, list, fields };

  std::string name;
  Kind kind = Kind::unknown;
  /// Of a number; `opaque` if its argument decides.
  DType dtype = DType::opaque;
  /// False only if a tensor here surely stays as it is.
  bool is_written = true;
  bool is_output = false;
  bool has_default = false;
  /// It is a list, whose items are the remaining arguments.
  bool is_pack = false;
  /// The fields that the caller gives, or one for all the items of a list. A pointer to a struct has fields
  /// too.
  std::vector<Slot> members;
};

struct Interface {
  /// Those that the caller passes, in order.
  std::vector<Slot> parameters;
  /// With their defaults.
  std::vector<std::pair<std::string, Value>> options;
  /// Those of "grid", "block" and "shared" that no directive gives.
  std::vector<std::string> open_geometry;
  /// The source's variables in which a launch may leave something for later.
  std::vector<std::string> written_variables;
};

}  // namespace hone::detail
