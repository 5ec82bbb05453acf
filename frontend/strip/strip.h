// From a program that may not be edited to what a kernel's compiler can take.
#pragma once

#include "frontend/strip/rewrite.h"

namespace hone::frontend {

/// What a kernel's directives say of its source.
struct DirectiveNames {
  Words words;
  /// The variables of its `global`s, without their namespaces.
  Words filled;

  /// Takes one directive, or several lines of them.
  void add(Tokens tokens);
};

/// If the unit has host code, only what the kernel reaches is left in it. `kernel` is the last part of the
/// kernel's name. Throws SourceError.
Rewrite strip(const Unit& unit, std::string_view kernel, const DirectiveNames& directive_names,
              const HostInput& host, Findings& findings);

}  // namespace hone::frontend
