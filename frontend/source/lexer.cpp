#include "frontend/source/lexer.h"

#include <algorithm>
#include <array>

#include "frontend/types/text.h"

namespace hone::frontend {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c & 0x80) != 0;
}
bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v' || c == '\r'; }

class Lexer {
 public:
  explicit Lexer(std::string_view text) : original_(text) {
    text_.reserve(text.size());
    std::size_t copied = 0;
    for (std::size_t i = 0; (i = text.find('\\', i)) != std::string_view::npos; ++i) {
      std::size_t after = i + 1;
      while (after < text.size() && is_blank(text[after])) ++after;
      if (after == text.size() || text[after] != '\n') continue;
      text_ += text.substr(copied, i - copied);
      copied = after + 1;
      joints_.emplace_back(text_.size(), copied - text_.size());
    }
    text_ += text.substr(copied);
  }

  std::size_t count() {
    std::size_t tokens = 0;
    for (at_ = 0; skip_space(), at_ < text_.size(); ++tokens) scan();
    return tokens;
  }

  std::vector<Token> run() {
    std::vector<Token> tokens;
    // Growing would hold much of a large vector twice.
    if (text_.size() > std::size_t{1} << 20) tokens.reserve(count());
    at_ = 0;
    bool first = true;
    int line = 1;
    std::size_t counted = 0;
    while (true) {
      const std::size_t before = at_;
      first |= skip_space();
      if (at_ >= text_.size()) return tokens;
      const std::size_t start = at_;
      const Token::Kind kind = scan();
      at_ = std::min(at_, text_.size());
      const std::uint32_t begin = original_offset(start);
      line += static_cast<int>(std::count(original_.begin() + counted, original_.begin() + begin, '\n'));
      counted = begin;
      tokens.push_back({.text = text_.substr(start, at_ - start),
                        .kind = kind,
                        .spaced = start != before,
                        .first = first,
                        .line = line,
                        .begin = begin,
                        .end = original_offset(at_ - 1) + 1});
      first = false;
    }
  }

 private:
  /// Offsets must be asked for in rising order.
  std::uint32_t original_offset(std::size_t offset) {
    while (joints_passed_ < joints_.size() && joints_[joints_passed_].first <= offset) ++joints_passed_;
    return static_cast<std::uint32_t>(offset +
                                      (joints_passed_ == 0 ? 0 : joints_[joints_passed_ - 1].second));
  }

  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string::npos ? text_.size() : found + end.size();
  }

  /// Returns whether a line ended.
  bool skip_space() {
    bool line_ended = false;
    while (true) {
      if (is_blank(peek()) || peek() == '\n') {
        line_ended |= text_[at_++] == '\n';
      } else if (peek() == '/' && peek(1) == '/') {
        skip_past("\n", at_);
        line_ended = true;
      } else if (peek() == '/' && peek(1) == '*') {
        skip_past("*/", at_ + 2);
      } else {
        return line_ended;
      }
    }
  }

  Token::Kind scan() {
    if (is_letter(peek())) return scan_word();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return scan_number();
    if (peek() == '"' || peek() == '\'') return scan_quoted();
    constexpr std::array<std::string_view, 9> long_ones{
        "...", "::", "<<", "<=", "==", "!=", "&&", "||", "->"};
    const std::string_view rest = std::string_view(text_).substr(at_);
    const auto* found = std::ranges::find_if(
        long_ones, [&](auto text) { return rest[0] == text[0] && rest.starts_with(text); });
    at_ += found == long_ones.end() ? 1 : found->size();
    return Token::Kind::punctuation;
  }

  Token::Kind scan_word() {
    const std::size_t start = at_;
    while (is_letter(peek()) || is_digit(peek())) ++at_;
    const std::string_view word = std::string_view(text_).substr(start, at_ - start);
    const bool raw = word == "R" || word == "u8R" || word == "uR" || word == "UR" || word == "LR";
    if (!raw || peek() != '"') return Token::Kind::identifier;
    const std::size_t open = std::min(text_.find('(', at_), text_.size());
    skip_past(")" + text_.substr(at_ + 1, open - at_ - 1) + "\"", open);
    return Token::Kind::string;
  }

  Token::Kind scan_number() {
    for (++at_;; ++at_) {
      const char previous = static_cast<char>(text_[at_ - 1] | 0x20);
      const bool sign = (peek() == '+' || peek() == '-') && (previous == 'e' || previous == 'p');
      const bool separator = peek() == '\'' && (is_digit(peek(1)) || is_letter(peek(1)));
      if (!(is_letter(peek()) || is_digit(peek()) || peek() == '.' || sign || separator)) break;
    }
    return Token::Kind::number;
  }

  /// An unclosed quote, as in `#error don't`, ends with its line.
  Token::Kind scan_quoted() {
    const char quote = text_[at_++];
    while (at_ < text_.size() && peek() != quote && peek() != '\n') at_ += peek() == '\\' ? 2 : 1;
    if (peek() == quote) ++at_;
    return Token::Kind::string;
  }

  std::string_view original_;
  /// The text with continued lines joined.
  std::string text_;
  /// Each place in it where two lines were joined, and the bytes that were removed up to there.
  std::vector<std::pair<std::size_t, std::size_t>> joints_;
  std::size_t joints_passed_ = 0;
  std::size_t at_ = 0;
};

bool is_opening(const Token& token) { return token == "(" || token == "[" || token == "{"; }
bool is_closing(const Token& token) { return token == ")" || token == "]" || token == "}"; }
bool opens_angle(Tokens tokens, std::size_t i) {
  return tokens[i] == "<" && i > 0 && tokens[i - 1].is_identifier();
}

}  // namespace

std::string normalize_text(std::string_view bytes, const std::string& file) {
  if (bytes.size() > max_source_bytes)
    fail({file}, "a kernel's source has at most {} MiB", max_source_bytes >> 20);
  const detail::Text read = detail::read_text(bytes);
  if (!read.problem.empty()) fail({file}, "{}", read.problem);
  const std::string_view text = read.content;
  std::string result;
  result.reserve(text.size() + 1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    // NVRTC takes this byte for the end of the source. A string can spell it, and a comment does not care.
    if (text[i] == '\xFF') result += "\\377";
    if (text[i] != '\xFF') result += text[i] == '\r' ? '\n' : text[i];
  }
  if (!result.ends_with('\n')) result += '\n';
  return result;
}

std::vector<Token> tokenize(std::string_view text) { return Lexer(text).run(); }

std::size_t count_tokens(std::string_view text) { return Lexer(text).count(); }

void check_nesting(Tokens tokens, const std::string& file) {
  int brackets = 0, angles = 0, conditions = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    brackets = std::max(brackets + is_opening(token) - is_closing(token), 0);
    const bool ends_angles = token == ";" || token == "{" || token == "}" || token == "#" || token == ")";
    angles = ends_angles ? 0 : std::max(angles + opens_angle(tokens, i) - (token == ">"), 0);
    if (i > 0 && tokens[i - 1].first && tokens[i - 1] == "#")
      conditions = std::max(conditions + token.text.starts_with("if") - (token == "endif"), 0);
    if (std::max({brackets, angles, conditions}) > max_source_nesting) {
      fail({file, token.line}, "{} nest more than {} deep",
           conditions > max_source_nesting ? "conditions" : "brackets", max_source_nesting);
    }
  }
}

void refuse_lookalikes(Tokens tokens, const Location& where) {
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::string) continue;
    for (const std::uint32_t code : detail::characters_of(token.text)) {
      // Latin-1's symbols; punctuation and operators; CJK's punctuation; a byte order mark and wide forms.
      if ((code >= 0xA0 && code < 0xC0) || code == 0xD7 || (code >= 0x2000 && code < 0x2300) ||
          (code >= 0x3000 && code < 0x3040) || (code >= 0xFEFF && code <= 0xFFFF)) {
        fail(where, "'{}' has the character U+{:04X}, which only looks like C++; type it again", token.text,
             code);
      }
    }
  }
}

std::vector<Tokens> split_into_lines(Tokens tokens) {
  std::vector<Tokens> lines;
  for (auto next = tokens.begin(); next != tokens.end(); next += std::ssize(lines.back())) {
    lines.emplace_back(next, std::ranges::find_if(next + 1, tokens.end(), &Token::first));
  }
  return lines;
}

std::string spell(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.spaced && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

void add_words(Words& words, Tokens tokens) {
  for (const Token& token : tokens) {
    if (token.is_identifier()) words.insert(token.text);
  }
}

std::size_t find_closing(Tokens tokens, std::size_t open) {
  const bool angle = tokens[open] == "<";
  int brackets = angle ? 0 : 1;
  int angles = angle ? 1 : 0;
  for (std::size_t i = open + 1; i < tokens.size(); ++i) {
    if (is_opening(tokens[i])) {
      ++brackets;
    } else if (is_closing(tokens[i])) {
      if (--brackets < 0) break;
    } else if (angle && brackets == 0) {
      if (tokens[i] == ";") break;
      angles += opens_angle(tokens, i) ? 1 : tokens[i] == ">" ? -1 : 0;
    }
    if (brackets == 0 && angles == 0) return i;
  }
  return tokens.size();
}

std::size_t find_outside_brackets(Tokens tokens, std::string_view text) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == text) return i;
    if (is_opening(tokens[i]) || opens_angle(tokens, i)) i = find_closing(tokens, i);
  }
  return tokens.size();
}

std::vector<Tokens> split_at_commas(Tokens tokens) {
  std::vector<Tokens> pieces;
  if (tokens.empty()) return pieces;
  while (true) {
    const std::size_t comma = find_outside_brackets(tokens, ",");
    pieces.push_back(tokens.first(comma));
    if (comma == tokens.size()) return pieces;
    tokens = tokens.subspan(comma + 1);
  }
}

}  // namespace hone::frontend
