// The text that the compiler is given, and the words in it. Nothing is expanded or decided.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/lexer.h"

namespace hone::frontend {

using Words = std::set<std::string, std::less<>>;

struct SourceFile {
  /// Throws SourceError.
  SourceFile(std::string file_path, std::string_view content);

  /// As the user named it.
  std::string path;
  std::string text;
  /// The tokens outside preprocessor lines.
  std::vector<Token> code;
  /// The bytes of each `#pragma hone` line.
  std::vector<std::pair<std::size_t, std::size_t>> pragmas;
  /// All identifiers outside `#pragma hone`.
  Words identifiers;
  bool has_includes = false;

  // `read_kernel` fills these.
  /// The last line that defines or undefines each macro.
  std::map<std::string, Location, std::less<>> macro_lines;
  /// The identifiers of the headers in the user's folders.
  Words header_identifiers;
  /// The kernel's variables that the host code, now left out, would have filled.
  Words filled_by_host;
  /// Whether it includes <hone/tile.cuh>, or a file that only the compiler can name.
  bool reads_all_fields = false;

  bool mentions(std::string_view word) const {
    return identifiers.contains(word) || header_identifiers.contains(word);
  }
  bool may_read(std::string_view field) const { return mentions(field) || reads_all_fields; }
};

inline bool is_hone_pragma(Tokens line) {
  return line.size() > 2 && line[0] == "#" && line[1] == "pragma" && line[2] == "hone";
}

}  // namespace hone::frontend
