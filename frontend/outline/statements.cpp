#include "frontend/outline/statements.h"

#include "frontend/outline/keywords.h"

namespace hone::frontend {
namespace {

constexpr std::size_t none = Code::none;
/// Further than a type is ever long. It keeps a table of a million values from being searched for each.
constexpr std::size_t max_look_back = 256;

/// Whether the name at `i` is declared there.
bool is_declared(const Code& code, const Item& item, std::size_t i) {
  if (!code.is_mark(i + 1, "=;,)[({:>")) return false;
  const Token& before = code[i - 1];
  if (before.is_identifier()) return !is_operation(before.text);
  if (code.is(i + 1, ">")) return false;
  if (!code.is_mark(i - 1, "*&>,{") && before != "&&" && before != "...") return false;
  const std::size_t open = code.enclosing(i);
  if (code.is_mark(i - 1, ",{") && code.is(open, "{") &&
      code.mentions({start_of_statement(code, open), open}, "enum"))
    return true;
  if (before == "{" || (before == "," && !code.is(open, "{") && !code.is(open - 1, "for"))) return false;
  // `a * b` is a product in an argument or after `=`, and declares `b` as a parameter or a statement.
  const std::size_t start = start_of_statement(code, i);
  if (before != "," && code.mentions({start, i}, "=")) return false;
  const bool is_parameter =
      code.is(open, "(") && (open + 1 == item.parameters.begin || code.is(open - 1, "]"));
  const bool is_statement = code.is(open, "{") ? code.is_mark(code.closing(open) - 1, ";}")
                                               : code.is(open - 1, "for") && start == open + 1;
  const bool begins_with_type = is_builtin_type(code[start].text) || is_specifier(code[start].text);
  return is_parameter || ((is_statement || begins_with_type) && begins_declaration(code, start));
}

/// Where the name that is declared at `i` hides others.
Range scope_of(const Code& code, const Item& item, std::size_t i) {
  std::size_t open = code.enclosing(i);
  if (open == none || open < item.all.begin) return item.all;
  if (code.is(open, "{")) {
    if (code.mentions({start_of_statement(code, open), open}, "enum")) open = code.enclosing(open);
    return open == none || open < item.all.begin
               ? item.all
               : Range{open + 1 == item.inside.begin ? open : i, code.closing(open)};
  }
  return {i, code.closing(code.find_mark({code.closing(open) + 1, item.all.end}, ";{"))};
}

class MentionFinder {
 public:
  MentionFinder(const Outline& outline, const Names& names) : code_(outline.code), names_(names) {
    for (const Item& item : outline.items) {
      places_.clear();
      scopes_.clear();
      read(item, false);
      // A member that is defined outside its class sees the others.
      for (const Item* owner :
           item.is(Item::Kind::function) ? outline.find(item.owner) : std::span<const Item* const>()) {
        for (const std::string_view name : members_of(*owner)) scopes_[name].push_back(item.all);
      }
      settle();
    }
  }

  std::unordered_map<std::string_view, Mentions> found;

 private:
  void read(const Item& item, bool is_member) {
    auto member = item.members.begin();
    for (std::size_t i = item.all.begin; i < item.all.end; ++i) {
      if (member != item.members.end() && member->all.begin == i) {
        read(*member, true);
        for (const Declarator& variable : member->declarators) declare(variable.name, item.inside);
        i = member++->all.end - 1;
        continue;
      }
      const std::string_view word = code_[i].text;
      if (!code_[i].is_identifier() || !names_.contains(word) || code_.is_member(i)) continue;
      const bool is_own =
          i == item.name || std::ranges::binary_search(item.declarators, i, {}, &Declarator::name);
      const bool is_enumerator =
          code_.is(item.keyword, "enum") && code_.is_mark(i - 1, "{,") && item.inside.contains(i);
      if (is_enumerator && is_member)
        declare(i, {code_.enclosing(item.keyword), code_.closing(code_.enclosing(item.keyword))});
      if (is_own || is_enumerator) continue;
      is_declared(code_, item, i) ? declare(i, scope_of(code_, item, i)) : places_.push_back(i);
    }
  }

  /// The data members of a class that have one of the names.
  const std::vector<std::string_view>& members_of(const Item& type) {
    const auto [known, is_new] = members_.try_emplace(&type);
    if (!is_new) return known->second;
    for (const Item& member : type.members) {
      if (!member.is(Item::Kind::variable)) continue;
      std::ranges::copy_if(member.names, std::back_inserter(known->second),
                           [&](auto name) { return names_.contains(name); });
    }
    return known->second;
  }

  void declare(std::size_t i, Range scope) {
    if (!names_.contains(code_[i].text)) return;
    found[code_[i].text].declarations.push_back(i);
    scopes_[code_[i].text].push_back(scope);
  }

  /// Notes the places in one item that no declaration hides.
  void settle() {
    for (auto& [name, scopes] : scopes_) {
      std::ranges::sort(scopes, {}, &Range::begin);
      for (std::size_t i = 1; i < scopes.size(); ++i)
        scopes[i].end = std::max(scopes[i].end, scopes[i - 1].end);
    }
    for (const std::size_t i : places_) {
      const std::vector<Range>& scopes = scopes_[code_[i].text];
      const auto after = std::ranges::upper_bound(scopes, i, {}, &Range::begin);
      if (after == scopes.begin() || std::prev(after)->end <= i || code_.is(i - 1, "::"))
        found[code_[i].text].uses.push_back(i);
    }
  }

  const Code& code_;
  const Names& names_;
  std::vector<std::size_t> places_;
  std::map<std::string_view, std::vector<Range>> scopes_;
  std::map<const Item*, std::vector<std::string_view>> members_;
};

}  // namespace

bool begins_declaration(const Code& code, std::size_t i) {
  const std::string_view first = code[i].text;
  if (is_specifier(first) || first == "using" || first == "namespace") return true;
  if (is_operation(first)) return false;
  if (first == "::") ++i;
  while (code[i].is_identifier() && code.is(code.after_name(i), "::")) i = code.after_name(i) + 1;
  if (!code[i].is_identifier() || (code.mentions({i, code.after_name(i)}, "&&") && code[i + 1].spaced))
    return false;
  for (i = code.after_name(i); code.is_mark(i, "*&");) ++i;
  return code[i].is_identifier() && !is_operation(code[i].text);
}

std::size_t start_of_statement(const Code& code, std::size_t i) {
  const std::size_t open = code.enclosing(i);
  const bool has_commas = code.is_mark(open, "([") && !code.is(open - 1, "for");
  std::size_t start = i;
  for (std::size_t steps = 0; start > 0 && start - 1 != open && steps < max_look_back; ++steps) {
    if (code.is_mark(start - 1, ";}") || (has_commas && code.is(start - 1, ","))) break;
    start = code.is_mark(start - 1, ")]") ? std::min(code.enclosing(start - 1), start - 1) : start - 1;
  }
  return start;
}

std::vector<Range> split_at_commas(const Code& code, Range list) {
  std::vector<Range> pieces;
  for (Range piece{list.begin, list.begin}; piece.begin < list.end; piece.begin = ++piece.end) {
    for (std::size_t& i = piece.end; i < list.end && !code.is(i, ",");) {
      const bool may_be_template = code[i].is_identifier() && !code[i + 1].spaced;
      const std::size_t next = may_be_template ? code.after_name(i) : code.closing(i) + 1;
      i = next <= list.end ? next : i + 1;
    }
    pieces.push_back(piece);
  }
  return pieces;
}

Names type_parameters_of(const Code& code, const Item& item) {
  Names names;
  for (std::size_t i = item.all.begin; item.is_template && i < std::min(item.name, item.all.end); ++i) {
    if (code.is_any(i, {"class", "typename"}) && code.is_mark(i + 2, ",>=")) names.insert(code[i + 1].text);
  }
  return names;
}

std::unordered_map<std::string_view, Mentions> find_mentions(const Outline& outline, const Names& names) {
  return MentionFinder(outline, names).found;
}

}  // namespace hone::frontend
