// Changes to the files of a unit. Every line keeps its number.
#pragma once

#include "frontend/strip/selection.h"

namespace hone::frontend {

class Rewrite {
 public:
  explicit Rewrite(const Unit& unit) : unit_(unit) {}

  /// Blanks the tokens that are not kept, with the pragmas that were for them, and writes the replacements.
  void apply(const Selection& selection);
  /// From the first token to the last, which lie in one file.
  void blank(Tokens tokens);
  void overwrite(const Token& token, std::string_view text);
  /// `text` has no line end.
  void insert_after(const Token& token, const std::string& text);
  /// Before a preprocessor line. `lines` ends in a line end.
  void insert_lines(Tokens line, const std::string& lines);

  bool changes(std::size_t file) const { return files_.contains(file); }
  /// Appends those bytes of a file, as they are now.
  void copy(std::size_t file, std::size_t begin, std::size_t end, std::string& to) const;

  /// Comes before the kernel's file.
  std::string preamble;

 private:
  struct File {
    /// As long as the file's own.
    std::string text;
    /// By the byte that each comes before.
    std::map<std::size_t, std::string> insertions;
    bool has_more_lines = false;
  };

  File& change(std::size_t file);
  void write_out(Range invocation, const Selection& selection);

  const Unit& unit_;
  std::map<std::size_t, File> files_;
};

}  // namespace hone::frontend
