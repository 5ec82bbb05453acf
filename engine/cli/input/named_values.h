// All the NAME=VALUE words of one launch, where a number may be an expression that reads the others.
#pragma once

#include <map>
#include <set>

#include "engine/cli/input/values.h"

namespace hone::cli {

/// A list that has items is there only as those, such as `size[0]`.
struct NamedValues : std::map<std::string, ArgumentValue> {
  /// The names as they were given, since records tell apart the orders of a struct's fields.
  std::vector<std::string> order;
  /// Those that an expression reads. Such a name need be no argument.
  std::set<std::string> read;
  /// The words, with the values of their expressions and without their files of data.
  std::string label;
};

/// Relative paths start at `folder`. Throws UsageError, and Error for a file whose shape an expression reads.
NamedValues parse_named_values(const std::vector<std::string>& words,
                               const std::filesystem::path& folder = {});

/// For a name that stands twice among the words of a command.
[[noreturn]] void refuse_repeated(const std::string& name);

}  // namespace hone::cli
