// Finds a kernel in its file or its headers. Only declarations are read; the compiler judges all else.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/declarations/kernel_index.h"
#include "frontend/declarations/parameters.h"

namespace hone::frontend {

/// One definition of a kernel. It has several if the compiler chooses, by `#if` or among templates.
struct Body {
  std::vector<TemplateParameter> template_parameters;
  /// Its opening brace; none if a macro hides it.
  std::optional<Token> brace;
  Location location;
  /// Where `SourceFile::text` goes on after that brace.
  std::vector<std::size_t> offsets;
};

/// Its template parameters are those of all its bodies.
struct Declaration : Signature {
  std::string name;
  /// Outermost first.
  std::vector<Namespace> namespaces;
  Location location;
  /// None if a signature was given.
  std::vector<Body> bodies;
  /// The conditions that it depends on, for messages; empty if it is surely compiled.
  std::string conditions;
  /// Whether its parameters' types must tell it from others of its name.
  bool is_overloaded = false;
  /// The `#pragma hone` lines that apply, without those two words.
  std::vector<std::pair<Location, std::vector<Token>>> pragmas;
  /// Those of `Unit::files` that hold its bodies and directives.
  std::set<std::uint32_t> files;
};

/// `name` may be qualified. `signature`, unless empty, takes the place of what the source declares. Throws
/// SourceError.
Declaration find_kernel(const Unit& unit, std::string_view name, std::string_view signature = {});

}  // namespace hone::frontend
