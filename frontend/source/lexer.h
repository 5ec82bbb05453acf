// Splits C++ into tokens, as far as reading declarations and directives needs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/source/location.h"
#include "frontend/source/words.h"

namespace hone::frontend {

/// Far past any written kernel, and small enough to refuse a data file named by mistake.
inline constexpr std::size_t max_source_bytes = std::size_t{16} << 20;

/// It is small, since a source may have millions.
struct Token {
  enum class Kind : std::uint8_t { identifier, number, string, punctuation };
  /// A `>` always stands alone, since it may close a template's arguments.
  std::string text;
  Kind kind = Kind::punctuation;
  /// Whether white space or a comment comes before it.
  bool spaced = false;
  /// Whether it is the first on its line, continuations joined.
  bool first = false;
  /// Whether a macro gave it. Its place is then that of the whole invocation.
  bool is_expanded : 1 = false;
  /// Whether the compiler may expand that invocation to other tokens, and even to other names.
  bool is_inexact : 1 = false;
  bool hides_names : 1 = false;
  /// Its index in `Unit::files`.
  std::uint16_t file = 0;
  int line = 0;
  /// Its bytes in the text.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  bool is_identifier() const { return kind == Kind::identifier; }
  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::span<const Token>;

/// Drops a byte order mark and makes every line end in LF, so that a file means and hashes the same
/// however it was saved. Throws SourceError for what is not 8-bit text, or is too large.
std::string normalize_text(std::string_view bytes, const std::string& file);

/// Never fails: what is not C++ is for the compiler to judge.
std::vector<Token> tokenize(std::string_view text);
/// The size of that vector, without its memory.
std::size_t count_tokens(std::string_view text);

/// Far past what compilers take, and little enough that no search for a bracket's end is slow.
inline constexpr int max_source_nesting = 1024;
/// Throws SourceError if brackets or conditions nest deeper.
void check_nesting(Tokens tokens, const std::string& file);

/// Throws SourceError for a space, quote or dash from a word processor or a web page, outside strings.
void refuse_lookalikes(Tokens tokens, const Location& where);

/// Splits before each token that is the first on its line.
std::vector<Tokens> split_into_lines(Tokens tokens);

/// The tokens on one line, with one space wherever there was any.
std::string spell(Tokens tokens);

/// Adds the identifiers among `tokens`.
void add_words(Words& words, Tokens tokens);

/// The index of the bracket that closes the one at `open`, or `tokens.size()`. A `<` counts as a
/// bracket only after a name, and only outside other brackets.
std::size_t find_closing(Tokens tokens, std::size_t open);

/// The index of the first `text` that no bracket encloses, or `tokens.size()`.
std::size_t find_outside_brackets(Tokens tokens, std::string_view text);

/// Splits at the commas that no bracket encloses. No tokens give no pieces.
std::vector<Tokens> split_at_commas(Tokens tokens);

}  // namespace hone::frontend
