// Finds a kernel in its file. Only declarations are read; the compiler judges all else.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/parameters.h"
#include "frontend/source_file.h"

namespace hone::frontend {

struct Namespace {
  /// Empty for an anonymous one.
  std::string name;
  bool is_inline = false;
};

struct Declaration : Signature {
  std::string name;
  /// Outermost first.
  std::vector<Namespace> namespaces;
  Location location;
  /// The offset just past the body's opening brace; none if a macro hides it.
  std::optional<std::size_t> body;
  /// The `#pragma hone` lines that apply, without those two words.
  std::vector<std::pair<Location, std::vector<Token>>> pragmas;
};

/// `name` may be qualified. `signature`, unless empty, declares a kernel that a macro hides. Throws
/// SourceError.
Declaration find_kernel(const SourceFile& file, std::string_view name, std::string_view signature = {});

}  // namespace hone::frontend
