#include "frontend/host_code.h"

#include <utility>

#include "frontend/host_names.h"

namespace hone::frontend {
namespace {

/// One declaration in a namespace or a class.
struct Item {
  /// Its tokens in `Unit::code`.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// What it declares.
  Words names;
  bool is_function = false;
  /// Code can use it without naming it: an operator, a using-directive or an enumeration.
  bool is_implicit = false;
  bool is_instantiation = false;
  /// The opening brace of a class.
  std::optional<std::size_t> members;
};

bool is_specifier(const Token& token) {
  return (token.text.starts_with("__") && token.text.ends_with("__")) || token == "alignas" ||
         token == "decltype" || token == "noexcept" || token == "requires" || token == "__declspec";
}

/// Cuts code into declarations.
class Splitter {
 public:
  explicit Splitter(const Unit& unit) : code_(unit.code), depths_(code_.size()) {
    std::vector<int> at_conditions;
    auto line = unit.lines.begin();
    int depth = 0;
    for (std::size_t i = 0; i < code_.size(); ++i) {
      for (; line != unit.lines.end() && line->position <= i; ++line) {
        if (line->kind == PreprocessorLine::Kind::begin_condition) at_conditions.push_back(depth);
        // Rival branches may each open the same brace.
        if (line->kind == PreprocessorLine::Kind::next_branch) depth = at_conditions.back();
        if (line->kind == PreprocessorLine::Kind::end_condition) at_conditions.pop_back();
      }
      depths_[i] = is(i, "}") ? --depth : is(i, "{") ? depth++ : depth;
      is_certain_.push_back(at_conditions.empty());
    }
  }

  std::vector<Item> split(std::size_t i, std::size_t end) const {
    std::vector<Item> items;
    while (i < end) {
      const std::size_t next = skip_frame(i);
      if (next == i) items.push_back(read_item(i, end));
      i = next == i ? items.back().end : next;
    }
    return items;
  }

  /// Whether none of it is under an undecided condition.
  bool is_certain(const Item& item) const {
    for (std::size_t i = item.begin; i < item.end; ++i) {
      if (!is_certain_[i]) return false;
    }
    return true;
  }

  std::size_t closing_brace(std::size_t open) const {
    std::size_t i = open;
    while (i < code_.size() && !(is(i, "}") && depths_[i] <= depths_[open])) ++i;
    return i;
  }

 private:
  bool is(std::size_t i, std::string_view text) const { return i < code_.size() && code_[i] == text; }

  /// Skips what only frames declarations.
  std::size_t skip_frame(std::size_t i) const {
    if (is(i, "}") || is(i, ";")) return i + 1;
    if (is(i + 1, ":") && (is(i, "public") || is(i, "protected") || is(i, "private"))) return i + 2;
    if (is(i, "extern") && is(i + 2, "{")) return i + 3;
    std::size_t next = is(i, "inline") ? i + 1 : i;
    if (!is(next, "namespace")) return i;
    while (next < code_.size() && (code_[next].is_identifier() || is(next, "::"))) ++next;
    return is(next, "{") ? next + 1 : i;
  }

  Item read_item(std::size_t begin, std::size_t end) const {
    Item item{.begin = begin, .end = end};
    item.is_implicit = is(begin, "using") && is(begin + 1, "namespace");
    bool is_class = false;
    // After `=` or `:`, names are used and not declared.
    bool is_value = false;
    for (std::size_t i = begin; i < end; ++i) {
      const Token& token = code_[i];
      bool ends = token == ";" || token == "}";
      if (token == "{") {
        if (is_class && !item.is_function && !item.members) item.members = i;
        i = closing_brace(i);
        ends = item.is_function && !is(i + 1, ",") && !is(i + 1, "{");
        is_value &= item.is_function;
      } else if (token == "(" || token == "[") {
        if (is(i + 1, "*") && i + 2 < end && !is_value) item.names.insert(code_[i + 2].text);
        const bool is_call = token == "(" && i == begin + 1 && !is_specifier(code_[begin]);
        item.is_function |= token == "(" && i > begin && !is_value && !is_specifier(code_[i - 1]);
        i = find_closing(code_, i);
        // A macro's invocation may lack its semicolon.
        ends = is_call && i + 1 < end && code_[i + 1].first && code_[i + 1].is_identifier();
      } else if (token == "operator") {
        item.is_implicit = true;
        while (i + 1 < end && !is(i + 1, "(") && !is(i + 1, ";")) ++i;
      } else if (token.is_identifier()) {
        item.is_instantiation |= token == "template" && i <= begin + 1 && !is(i + 1, "<");
        item.is_implicit |= token == "enum";
        is_class |= token == "struct" || token == "class" || token == "union";
        if (is(i + 1, "<") && find_closing(code_, i + 1) < end) i = find_closing(code_, i + 1);
        if (!is_value && !is_specifier(token) && follows_name(i + 1)) item.names.insert(token.text);
      } else if (token == "=" || token == ":" || token == ",") {
        is_value = token != "," || (is_value && (item.is_function || is_class));
      }
      if (!ends) continue;
      item.end = std::min(token == "}" ? std::max(i, begin + 1) : i + 1, end);
      break;
    }
    return item;
  }

  bool follows_name(std::size_t i) const {
    return is(i, "final") ||
           (i < code_.size() && code_[i].text.size() == 1 &&
            std::string_view("(=;,[{:").find(code_[i].text[0]) != std::string_view::npos) ||
           is(i, "__attribute__") || is(i, "__align__");
  }

  Tokens code_;
  /// The braces around each token.
  std::vector<int> depths_;
  std::vector<bool> is_certain_;
};

class Sieve {
 public:
  Sieve(const Unit& unit, std::string_view kernel, Words needed)
      : unit_(unit), splitter_(unit), items_(splitter_.split(0, unit.code.size())) {
    result.is_in_file.resize(unit.files.size());
    result.is_left_out.resize(unit.code.size());
    // A library that hides its host code from kernels under a condition is best left whole.
    for (std::size_t i = 0; i < unit.files.size(); ++i) {
      for (const auto& [place, inclusion] : unit.files[i].inclusions) {
        if (inclusion.is_for_host && (i == 0 || inclusion.is_certain)) result.is_in_file[i] = true;
      }
    }
    for (const Item& item : items_) {
      const std::uint32_t file = unit.code[item.begin].file;
      if (!result.is_in_file[file] && (file == 0 || splitter_.is_certain(item)) && is_for_host(item))
        result.is_in_file[file] = true;
      // `hone::config` is this kernel's, and need not suit the tiles of another.
      const bool is_kernel =
          unit.has_tiles && std::ranges::count(tokens_of(item), "__global__", &Token::text) != 0;
      if (is_kernel && !item.names.contains(kernel)) result.is_in_file[file] = true;
    }
    if (std::ranges::count(result.is_in_file, true) == 0) return;
    used_ = std::move(needed);
    // Loops and structured bindings use these without naming them.
    used_.insert({"begin", "end", "get", "tuple_size", "tuple_element"});
    add_macro_words(used_);
    called_ = used_;
    declared_ = used_;
    called_.emplace(kernel);
    used_.emplace(kernel);
    sift();
    find_fillings();
    write_preamble();
  }

  HostCode result;

 private:
  Tokens tokens_of(const Item& item) const {
    return Tokens(unit_.code).subspan(item.begin, item.end - item.begin);
  }

  /// Returns those that it adds.
  Words add_macro_words(Words& words) const {
    Words added;
    for (std::vector<std::string> open(words.begin(), words.end()); !open.empty();) {
      const auto macro = unit_.macro_words.find(open.back());
      open.pop_back();
      if (macro == unit_.macro_words.end()) continue;
      for (const std::string& word : macro->second) {
        added.insert(word);
        if (words.insert(word).second) open.push_back(word);
      }
    }
    return added;
  }

  Words words_of(const Item& item) const {
    Words words;
    add_words(words, tokens_of(item));
    add_macro_words(words);
    return words;
  }

  static bool is_for_device(const Words& words) {
    return words.contains("__device__") || words.contains("__global__");
  }

  bool is_for_host(const Item& item) const {
    const Tokens tokens = tokens_of(item);
    const Words words = words_of(item);
    if (is_for_device(words)) return false;
    if (item.is_function && item.names.contains("main")) return true;
    for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
      if (tokens[i + 1] == "::" && is_host_name(tokens[i].text, tokens[i + 2].text)) return true;
      if (tokens[i] == "namespace" && is_host_name(tokens[i + 1].text, "")) return true;
    }
    return std::ranges::any_of(words, is_host_word);
  }

  /// Without a constexpr overload or specialization, a kernel would silently get another.
  bool is_only_for_host(const Item& item) const {
    const Tokens tokens = tokens_of(item);
    const Tokens head =
        tokens.first(static_cast<std::size_t>(std::ranges::find(tokens, "{", &Token::text) - tokens.begin()));
    const auto is_constant = [](const Token& token) { return token == "constexpr" || token == "consteval"; };
    const Item signature{.begin = item.begin, .end = item.begin + head.size()};
    return is_for_host(item) &&
           (std::ranges::none_of(head, is_constant) || (item.is_function && is_for_host(signature)));
  }

  /// Whether it asserts something of the kernel's macros or declarations.
  bool is_needed_assertion(const Item& item) const {
    const auto is_kernels = [&](const Token& token) {
      return declared_.contains(token.text) ||
             (used_.contains(token.text) && unit_.macro_words.contains(token.text));
    };
    return !is_for_host(item) && std::ranges::any_of(tokens_of(item), is_kernels);
  }

  bool is_needed(const Item& item) const {
    if (!result.is_in_file[unit_.code[item.begin].file]) return true;
    if (unit_.code[item.begin] == "static_assert") return is_needed_assertion(item);
    const auto is_among = [&](const Words& words) {
      return std::ranges::any_of(item.names, [&](const std::string& name) { return words.contains(name); });
    };
    // What an unknown macro declares cannot be told.
    const bool is_invocation = item.end > item.begin + 1 && unit_.code[item.begin + 1] == "(" &&
                               unit_.macro_words.contains(unit_.code[item.begin].text);
    if (item.is_instantiation || !(item.is_implicit || is_invocation || is_among(used_))) return false;
    if (item.members) return true;
    if (is_only_for_host(item)) return false;
    // A kernel's variable may have the name of a host function.
    return item.is_implicit || is_invocation || !item.is_function || is_among(called_) ||
           unit_.code[item.begin] == "typedef" || words_of(item).contains("__device__");
  }

  void keep(const Item& item) {
    leave_out(item, false);
    if (item.members && result.is_in_file[unit_.code[item.begin].file]) {
      for (const Item& member : splitter_.split(*item.members + 1, splitter_.closing_brace(*item.members))) {
        // Without a data member, the class would have another layout.
        if (member.is_function && is_only_for_host(member)) leave_out(member, true);
      }
    }
    if (result.is_in_file[unit_.code[item.begin].file]) leave_out_exceptions(item);
    if (unit_.code[item.begin] != "static_assert") declared_.insert(item.names.begin(), item.names.end());
    Words words;
    for (std::size_t i = item.begin; i < item.end; ++i) {
      const Token& token = unit_.code[i];
      if (result.is_left_out[i] || !token.is_identifier()) continue;
      words.insert(token.text);
      if (i + 1 < item.end && (unit_.code[i + 1] == "(" || unit_.code[i + 1] == "<"))
        called_.insert(token.text);
    }
    called_.merge(add_macro_words(words));
    used_.merge(words);
  }

  void leave_out_exceptions(const Item& item) {
    const Tokens code = Tokens(unit_.code).first(item.end);
    const auto is_any_of = [&](std::size_t i, std::string_view marks) {
      return code[i].text.size() == 1 && marks.find(code[i].text[0]) != std::string_view::npos;
    };
    for (std::size_t i = item.begin; i + 2 < item.end; ++i) {
      const bool is_specification = code[i + 1] == "(" && code[i + 2] == ")";
      if (code[i] != "throw" || code[i].is_expanded || result.is_left_out[i] || is_specification) continue;
      result.throws.push_back(i);
      Item operand{.begin = i + 1, .end = i + 1};
      while (operand.end < item.end && !is_any_of(operand.end, ";:,)]}"))
        operand.end = (is_any_of(operand.end, "([{") ? find_closing(code, operand.end) : operand.end) + 1;
      operand.end = std::min(operand.end, item.end);
      leave_out(operand, true);
    }
  }

  void leave_out(const Item& item, bool is_left_out) {
    for (std::size_t i = item.begin; i < item.end; ++i) result.is_left_out[i] = is_left_out;
  }

  void sift() {
    for (const Item& item : items_) leave_out(item, true);
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      // A declaration mostly uses those before it.
      for (auto item = items_.rbegin(); item != items_.rend(); ++item) {
        if (!result.is_left_out[item->begin] || !is_needed(*item)) continue;
        keep(*item);
        has_grown = true;
      }
    }
  }

  void find_fillings() {
    const Tokens code = unit_.code;
    for (std::size_t i = 0; i + 2 < code.size(); ++i) {
      if (!code[i].text.starts_with("cudaMemcpyToSymbol") || code[i + 1] != "(") continue;
      std::size_t last = i + 2;
      while (last + 2 < code.size() && code[last + 1] == "::") last += 2;
      if (declared_.contains(code[last].text)) result.filled_by_host.insert(code[last].text);
    }
  }

  void write_preamble() {
    result.preamble = "namespace std {}\n";
    if (!result.throws.empty()) {
      // No constant expression can hold it, as none can hold a `throw`.
      result.preamble += fmt::format(
          "struct hone_thrown {{ template <class T> __device__ operator T() const {{ for (;;) __trap(); }} "
          "}};\n"
          "__device__ inline hone_thrown hone_throw() {{ for (;;) __trap(); }}\n#define {} hone_throw()\n",
          in_place_of_throw);
    }
    if (!used_.contains("c10") && !used_.contains("at")) return;
    for (const std::string& word : used_) {
      if (cuda_type_for(word).empty()) continue;
      result.preamble +=
          fmt::format("namespace c10 {{ using {0} = {1}; }} namespace at {{ using c10::{0}; }}\n", word,
                      cuda_type_for(word));
    }
  }

  const Unit& unit_;
  const Splitter splitter_;
  const std::vector<Item> items_;
  Words used_;
  Words called_;
  /// By what is kept, or by the directives.
  Words declared_;
};

}  // namespace

HostCode find_host_code(const Unit& unit, std::string_view kernel, Words needed) {
  return Sieve(unit, kernel, std::move(needed)).result;
}

}  // namespace hone::frontend
