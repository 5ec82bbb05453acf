// A kernel's file with the headers that it finds in the user's folders, preprocessed as far as is known
// at load. Of an undecided condition, every branch is read.
#pragma once

#include <deque>

#include "frontend/macros.h"

namespace hone::frontend {

/// What the host adds to a file.
struct HostInput {
  std::vector<std::string> defines;
  std::vector<std::string> directives;
  std::string signature;
  std::vector<std::string> flags;
  /// Where headers are sought, in order.
  std::vector<std::string> folders;
  /// Those that are in memory, by their paths.
  std::map<std::string, std::string> headers;
  /// The declaration stands for an op, whose body reads the tunables and options.
  bool is_op = false;
};

struct PreprocessorLine {
  enum class Kind : std::uint8_t { hone, begin_condition, next_branch, end_condition };
  Kind kind;
  /// From the `#` on.
  Tokens tokens;
  /// The index in `Unit::code` of the token that follows.
  std::size_t position = 0;
};

struct Inclusion {
  Tokens line;
  /// With its quotes or angle brackets.
  std::string header;
  /// Its index in `Unit::files`; none if it is not in the user's folders, or is a host's library.
  std::optional<std::size_t> file;
  /// Whether it was found beside the header that includes it.
  bool is_beside = false;
  bool is_for_host = false;
  /// Whether no undecided condition encloses it.
  bool is_certain = false;
};

struct UnitFile {
  /// For the kernel's file, as the user named it; for a header, its path within `folder`.
  std::string name;
  std::string folder;
  std::string text;
  std::vector<Token> tokens;
  /// Its `#pragma once`, if it has one.
  Tokens once;
  bool is_guarded = false;
  /// Whether no compiler can be left to read it: it is in memory, or was saved in a way that one refuses.
  bool is_only_here = false;
  /// By their first bytes.
  std::map<std::size_t, Inclusion> inclusions;
};

struct Unit {
  /// Throws SourceError only if there is too much to read: all else is for the compiler to judge.
  Unit(const SourceFile& source, const HostInput& host, bool reads_libraries = false);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  Location locate(const Token& token) const { return {files[token.file].name, token.line}; }

  /// The first is the kernel's own.
  std::deque<UnitFile> files;
  /// The tokens outside preprocessor lines and false branches, with known macros expanded.
  std::vector<Token> code;
  /// `#pragma hone`, and the undecided conditions.
  std::vector<PreprocessorLine> lines;
  /// Each line in a false branch, and the condition that hides it.
  std::vector<std::pair<Tokens, Tokens>> hidden;
  /// For each macro, the words in all its definitions. A launch counts as the word `<<<`.
  std::map<std::string, Words, std::less<>> macro_words;
  std::map<std::string, Location, std::less<>> macro_lines;
  /// Whether it includes <hone/tile.cuh>, and a file that only the compiler can name.
  bool has_tiles = false;
  bool has_unknown_header = false;
  /// Whether it has passed over the likes of CUB and CUTLASS, which would slow each load.
  bool has_unread_libraries = false;
};

/// Adds the identifiers among `tokens`, and `<<<` for a launch.
void add_words(Words& words, Tokens tokens);

}  // namespace hone::frontend
