// Finds the classes that no kernel can have, since their headers are left out.
#pragma once

#include "frontend/outline/outline.h"

namespace hone::frontend {

class HostTypes {
 public:
  explicit HostTypes(const Outline& outline);

  /// The name of the first that `range` holds, also through the unit's own aliases and data members; empty if
  /// there is none. One that only a type trait asks about does not count.
  std::string_view find(Range range) const;
  /// The same for the types by which a declaration is chosen: a function's, or a specialization's arguments.
  std::string_view find_in_head(const Item& item) const;

  /// The same for the bases and data members of a class, without which it cannot be defined.
  std::string_view find_in_definition(const Item& type) const;
  /// The same for any at all, as an assertion may ask about.
  std::string_view find_anywhere(Range range) const;

 private:
  const Outline& outline_;
  const Code& code_;
  /// For each of the unit's own types: a class's own name if it needs one of the host's, or the class that an
  /// alias stands for. Empty if any of that name needs none.
  std::unordered_map<std::string_view, std::string_view> needed_;
};

}  // namespace hone::frontend
