#include "frontend/source_file.h"

#include <algorithm>
#include <optional>

namespace hone::frontend {
namespace {

/// Follows `#if` and its kin.
class Conditions {
 public:
  bool dead() const { return dead_ > 0; }

  /// Takes a preprocessor line, and returns its kind if it is part of an undecided condition.
  std::optional<PreprocessorLine::Kind> read(Tokens line) {
    const std::string& word = line[1].text;
    if (word == "if" || word == "ifdef" || word == "ifndef") {
      open_.push_back({.taken = dead()});
      return enter_branch(line);
    }
    const bool ends = word == "endif";
    if (open_.empty() || !(ends || word == "else" || word.starts_with("elif"))) return std::nullopt;
    if (open_.back().dead) --dead_;
    if (!ends) return enter_branch(line);
    const bool reported = open_.back().reported;
    open_.pop_back();
    return reported ? std::optional(PreprocessorLine::Kind::end_condition) : std::nullopt;
  }

 private:
  struct Open {
    /// An earlier branch is certain, so this one is dead.
    bool taken = false;
    bool dead = false;
    bool reported = false;
  };

  std::optional<PreprocessorLine::Kind> enter_branch(Tokens line) {
    Open& open = open_.back();
    const bool literal = line.size() == 3 && (line[1] == "if" || line[1] == "elif");
    const bool certain = line[1] == "else" || (literal && line[2] == "1");
    open.dead = open.taken || (literal && line[2] == "0");
    if (open.dead) {
      ++dead_;
      return std::nullopt;
    }
    open.taken = certain;
    if (open.reported) return PreprocessorLine::Kind::next_branch;
    open.reported = !certain;
    return certain ? std::nullopt : std::optional(PreprocessorLine::Kind::begin_condition);
  }

  std::vector<Open> open_;
  int dead_ = 0;
};

}  // namespace

SourceFile::SourceFile(std::string file_path, std::string_view content)
    : path(std::move(file_path)), text(normalize_text(content, path)) {
  const std::vector<Token> tokens = tokenize(text);
  Conditions conditions;
  for (auto next = tokens.begin(); next != tokens.end();) {
    const Tokens line(next,
                      std::find_if(next + 1, tokens.end(), [](const Token& token) { return token.first; }));
    next += std::ssize(line);
    std::optional<PreprocessorLine::Kind> kind;
    const bool preprocessor = line[0] == "#" && line.size() > 1;
    if (preprocessor) kind = conditions.read(line);
    if (conditions.dead()) continue;

    if (preprocessor && line.size() > 2) {
      if (line[1] == "pragma" && line[2] == "hone") kind = PreprocessorLine::Kind::hone;
      if (line[1] == "define" || line[1] == "undef") macro_lines[line[2].text] = line[0].line;
      if (line[1] == "define" && std::ranges::count(line, "__global__", &Token::text) > 0)
        kernel_macros.insert(line[2].text);
      has_includes |= line[1] == "include";
    }
    if (kind) lines.push_back({*kind, {line.begin(), line.end()}, code.size()});
    if (kind == PreprocessorLine::Kind::hone) continue;
    for (const Token& token : line) {
      if (token.is_identifier()) identifiers.insert(token.text);
    }
    if (line[0] != "#") code.insert(code.end(), line.begin(), line.end());
  }
}

}  // namespace hone::frontend
