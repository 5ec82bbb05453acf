// A kernel's file as code tokens and preprocessor lines. Nothing is expanded, and of conditions
// only `#if 0` and `#if 1` are decided.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/lexer.h"

namespace hone::frontend {

struct PreprocessorLine {
  enum class Kind : std::uint8_t { hone, begin_condition, next_branch, end_condition };
  Kind kind;
  /// From the `#` on.
  std::vector<Token> tokens;
  /// The index in `SourceFile::code` of the token that follows.
  std::size_t position = 0;
};

struct SourceFile {
  /// Throws SourceError.
  SourceFile(std::string file_path, std::string_view content);

  /// As the user named it.
  std::string path;
  std::string text;
  /// The tokens outside preprocessor lines.
  std::vector<Token> code;
  /// `#pragma hone`, and the conditions that were not decided.
  std::vector<PreprocessorLine> lines;
  /// All identifiers outside `#pragma hone`.
  std::set<std::string, std::less<>> identifiers;
  /// The last line that defines or undefines each macro.
  std::map<std::string, int, std::less<>> macro_lines;
  /// The macros whose replacement holds `__global__`.
  std::set<std::string, std::less<>> kernel_macros;
  bool has_includes = false;
};

}  // namespace hone::frontend
