// Reads one declaration: what it declares, and where its parts lie.
#pragma once

#include <unordered_map>

#include "frontend/outline/item.h"

namespace hone::frontend {

class ItemReader {
 public:
  ItemReader(const Code& code, std::string_view kernel) : code_(code), kernel_(kernel) {}

  /// The first in `range`, which is not empty. Declarations must be read in their order. `owner` is the class
  /// that it is a member of, if any.
  Item read(Range range, const Item* owner);

 private:
  class Reading;

  /// What a macro that only the compiler expands may give.
  struct Macro {
    unsigned specifiers = 0;
    bool has_declarations = false;
  };
  /// Null for any other word.
  const Macro* find_macro(std::string_view name);

  const Code& code_;
  std::string_view kernel_;
  std::unordered_map<std::string_view, Macro> macros_;
  int macros_open_ = 0;
  /// The variables and enumerators so far, which tell `Timer timer(count);` from a function's declaration.
  Names values_;
  /// Those that are const, and the aliases of const types.
  Names constants_;
  Names const_types_;
};

}  // namespace hone::frontend
