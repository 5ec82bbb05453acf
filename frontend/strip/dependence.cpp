#include "frontend/strip/dependence.h"

namespace hone::frontend {
namespace {

class Tracer {
 public:
  Tracer(const Outline& outline, const Selection& selection, Dependence& found)
      : outline_(outline), unit_(outline.unit), selection_(selection), found_(found), kept_before_(1) {
    found.conditionals.resize(unit_.conditionals.size());
    for (const Item* item : selection.items) kept_names_.insert(item->names.begin(), item->names.end());
    add_kept_words();
    for (std::size_t i = 0; i < unit_.conditionals.size(); ++i) {
      const std::size_t begin = unit_.conditionals[i].branches.front().position;
      const std::size_t end = unit_.conditionals[i].branches.back().position;
      if (kept_before_[end] > kept_before_[begin] || is_within_kept(begin)) add_conditional(i);
    }
    for (const HiddenLine& hidden : unit_.hidden) {
      if (could_matter(hidden)) add_conditional(hidden.conditional);
    }
    add_packing();
    while (!open_.empty()) {
      const std::string_view word = open_.back();
      open_.pop_back();
      follow(word);
    }
  }

 private:
  void add_word(std::string_view word) {
    if (found_.words.insert(word).second) open_.push_back(word);
  }

  void add_kept_words() {
    const Token* last = nullptr;
    auto item = outline_.items.begin();
    for (std::size_t i = 0; i < unit_.code.size(); ++i) {
      while (item != outline_.items.end() && item->all.end <= i) ++item;
      const Token& token = unit_.code[i];
      // A namespace's braces stay whatever is in them.
      const bool is_frame = (item == outline_.items.end() || !item->all.contains(i)) && token != "_Pragma";
      const bool is_kept = selection_.is_kept[i] && !is_frame;
      kept_before_.push_back(kept_before_.back() + (is_kept ? 1 : 0));
      if (is_kept && token.is_identifier()) add_word(token.text);
    }
    // A macro may stand for nothing, and so leave no token.
    for (std::size_t i = 0; i < unit_.code.size(); ++i) {
      const Token& token = unit_.code[i];
      if (kept_before_[i + 1] == kept_before_[i] ||
          (last != nullptr && last->file == token.file && last->begin == token.begin))
        continue;
      last = &token;
      const bool follows =
          i > 0 && unit_.code[i - 1].file == token.file && unit_.code[i - 1].end <= token.begin;
      add_written(token.file, follows ? unit_.code[i - 1].end : token.begin, token.end);
    }
  }

  /// The words in those bytes, back to the last preprocessor line.
  void add_written(std::size_t file, std::size_t begin, std::size_t end) {
    const std::vector<Token>& tokens = unit_.files[file].tokens;
    std::vector<std::string_view> line;
    for (auto token = std::ranges::lower_bound(tokens, end, {}, &Token::begin); token != tokens.begin();) {
      if ((--token)->begin < begin) break;
      if (token->first && *token == "#") return;
      if (token->is_identifier()) line.emplace_back(token->text);
      if (!token->first) continue;
      for (const std::string_view word : line) add_word(word);
      line.clear();
    }
    for (const std::string_view word : line) add_word(word);
  }

  bool is_within_kept(std::size_t position) const {
    return outline_.item_around(position) != nullptr && selection_.is_kept[position - 1] &&
           selection_.is_kept[position];
  }

  /// Whether a line between declarations could hold another of a name that is kept.
  bool could_matter(const HiddenLine& hidden) const {
    const Tokens line = hidden.line;
    if (line[0] == "#")
      return line.size() > 2 && (line[2] == "pack" || (line[1] == "include" && line[2].text[0] == '"'));
    if (outline_.item_around(unit_.conditionals[hidden.conditional].branches.front().position) != nullptr)
      return false;
    return std::ranges::any_of(line, [&](const Token& token) {
      return token == "__device__" || token == "_Pragma" || token == "using" ||
             (kept_names_.contains(token.text) && !outline_.declares(token.text, Item::Kind::function));
    });
  }

  void add_packing() {
    for (const auto& [line, position, conditional] : unit_.pragmas) {
      if (line[2] != "pack") continue;
      for (const Token& token : line) add_word(token.text);
      add_conditional(conditional);
    }
  }

  void add_conditional(std::optional<std::size_t> index) {
    for (; index && !found_.conditionals[*index]; index = unit_.conditionals[*index].parent) {
      found_.conditionals[*index] = true;
      for (const Conditional::Branch& branch : unit_.conditionals[*index].branches) {
        for (const Token& token : branch.line.subspan(2)) add_word(token.text);
      }
    }
  }

  void follow(std::string_view word) {
    if (const auto macro = unit_.macro_words.find(word); macro != unit_.macro_words.end()) {
      for (const std::string& inner : macro->second) add_word(inner);
    }
    if (const auto macro = unit_.macro_conditionals.find(word); macro != unit_.macro_conditionals.end()) {
      for (const std::size_t index : macro->second) add_conditional(index);
    }
  }

  const Outline& outline_;
  const Unit& unit_;
  const Selection& selection_;
  Dependence& found_;
  /// For each position, how many tokens of declarations before it are kept.
  std::vector<std::uint32_t> kept_before_;
  Names kept_names_;
  std::vector<std::string_view> open_;
};

}  // namespace

Dependence::Dependence(const Outline& outline, const Selection& selection) {
  Tracer(outline, selection, *this);
}

}  // namespace hone::frontend
