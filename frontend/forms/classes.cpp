#include "frontend/forms/classes.h"

#include <ranges>
#include <utility>

namespace hone::frontend {
namespace {

/// Aliases and bases may name each other without end, and each step may double a type's length.
constexpr int max_type_depth = 8;
constexpr std::size_t max_type_tokens = 512;

using Spelling = std::vector<Token>;

Spelling copy_of(Tokens tokens) { return {tokens.begin(), tokens.end()}; }

/// Leaves out all that makes no other class of a type, except for a `const` before each `*` that points to
/// const. That one keeps its meaning when the type is put in the place of an alias.
Spelling plain_type(Tokens tokens) {
  static const WordList ignored(
      "__restrict __restrict__ class const enum mutable private protected public struct template typedef "
      "typename "
      "union virtual volatile");
  Spelling kept;
  // For each list of template arguments that is open, the `const` since its last `*` or comma.
  std::vector<const Token*> qualifiers(1);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "<") qualifiers.push_back(nullptr);
    if (tokens[i] == ">" && qualifiers.size() > 1) qualifiers.pop_back();
    if (tokens[i] == "const") qualifiers.back() = &tokens[i];
    if (tokens[i] == "*" && qualifiers.back() != nullptr) kept.push_back(*qualifiers.back());
    if (tokens[i] == "*" || tokens[i] == ",") qualifiers.back() = nullptr;
    const bool has_arguments = i + 1 < tokens.size() && tokens[i + 1] == "(";
    if (has_arguments &&
        (tokens[i] == "alignas" || tokens[i] == "__align__" || tokens[i] == "__attribute__")) {
      i = find_closing(tokens, i + 1);
    } else if (tokens[i] == "[" && i + 1 < tokens.size() && tokens[i + 1] == "[") {
      i = find_closing(tokens, i);
    } else if (!ignored.has(tokens[i].text) && tokens[i] != ":") {
      kept.push_back(tokens[i]);
    }
  }
  return kept;
}

/// Moves what `plain_type` has kept of `const` from the tokens to `constness`.
Classes::Type settled(Classes::Type type) {
  for (std::size_t i = 1; i < type.tokens.size(); ++i) {
    if (type.tokens[i] == "<") i = find_closing(type.tokens, i);
    if (i < type.tokens.size() && type.tokens[i] == "*")
      type.constness = type.constness << 1 | (type.tokens[i - 1] == "const" ? 1 : 0);
  }
  std::erase_if(type.tokens, [](const Token& token) { return token == "const"; });
  return type;
}

Spelling substituted(Tokens tokens, const Classes::Bindings& bindings) {
  Spelling result;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto bound = i > 0 && tokens[i - 1] == "::" ? bindings.end() : bindings.find(tokens[i].text);
    const Tokens piece = bound != bindings.end() ? Tokens(bound->second) : tokens.subspan(i, 1);
    if (result.size() + piece.size() > max_type_tokens) return {};
    result.insert(result.end(), piece.begin(), piece.end());
  }
  return result;
}

/// The parts of `scope::name<arguments> suffix`.
struct TypeName {
  explicit TypeName(Tokens tokens) {
    std::size_t end = 0;
    while (end < tokens.size()) {
      if (tokens[end] == "::") scope = tokens.first(end++);
      if (end == tokens.size() || !tokens[end].is_identifier()) break;
      name = tokens[end++].text;
      arguments = {};
      if (end < tokens.size() && tokens[end] == "<") {
        const std::size_t close = find_closing(tokens, end);
        arguments = tokens.subspan(end + 1, close - end - 1);
        end = std::min(close + 1, tokens.size());
      }
      if (end == tokens.size() || tokens[end] != "::") break;
    }
    suffix = tokens.subspan(end);
  }

  Tokens scope;
  std::string_view name;
  Tokens arguments;
  Tokens suffix;
};

std::string unnamed_class(const Item& item) { return fmt::format("hone_class_{}", item.all.begin); }

/// The initializer among what follows a declarator's name.
std::optional<Spelling> initializer_in(const Code& code, Range rest) {
  const std::size_t mark = code.find_mark(rest, "={");
  if (mark >= rest.end) return std::nullopt;
  return copy_of(code.tokens({code.is(mark, "=") ? mark + 1 : mark, rest.end}));
}

}  // namespace

bool Classes::Type::is_pointer() const {
  return rank == 0 && find_outside_brackets(tokens, "*") < tokens.size();
}

Classes::Type Classes::Type::element() const {
  if (rank > 0) return {tokens, rank - 1, outer, constness};
  if (is_pointer()) {
    const auto star = std::ranges::find(tokens.rbegin(), tokens.rend(), std::string_view("*"), &Token::text);
    return {{tokens.begin(), std::next(star).base()}, 0, outer, constness >> 1};
  }
  const TypeName parts(tokens);
  const bool is_array = (parts.name == "array" || parts.name == "Array") && !parts.arguments.empty();
  return is_array ? Type{copy_of(split_at_commas(parts.arguments)[0]), 0, outer} : Type();
}

Classes::Bindings Classes::Template::bind(Tokens arguments, Bindings outer) const {
  const std::vector<Tokens> given = split_at_commas(arguments);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    Spelling value = i < given.size() ? copy_of(given[i]) : substituted(parameters[i].second, outer);
    // No name of the kernel's may be taken for it.
    outer[parameters[i].first] = value.empty() ? tokenize("hone_unknown") : std::move(value);
  }
  return outer;
}

Classes::Classes(const Outline& outline, std::string_view kernel, Words opaque) : opaque_(std::move(opaque)) {
  bool is_after_kernel = false;
  for (const Item& item : outline.items) {
    // A member that is defined outside its class hides nothing.
    if (is_after_kernel && item.owner.empty()) changing_.insert(item.names.begin(), item.names.end());
    is_after_kernel |= item.has(Item::kernel) && std::ranges::count(item.names, kernel) > 0;
    if (item.is(Item::Kind::type)) add_class(outline.code, item, false);
    if (auto alias = alias_of(outline.code, item)) aliases_.insert(std::move(*alias));
  }
}

Classes::Template Classes::template_of(const Code& code, const Item& item) {
  Template result;
  const std::size_t open = item.all.begin + 1;
  if (!item.is_template || code.closing_angle(open) == Code::none) return result;
  for (const Tokens parameter : split_at_commas(code.tokens({open + 1, code.closing_angle(open)}))) {
    const std::size_t equals = find_outside_brackets(parameter, "=");
    result.parameters.emplace_back(equals > 0 ? parameter[equals - 1].text : "",
                                   plain_type(parameter.subspan(std::min(equals + 1, parameter.size()))));
  }
  return result;
}

std::optional<std::pair<std::string, Classes::Alias>> Classes::alias_of(const Code& code, const Item& item) {
  if (!item.is(Item::Kind::alias) || item.names.size() != 1) return std::nullopt;
  const std::size_t end = item.all.end - 1;
  const bool is_typedef = item.has(Item::is_typedef);
  // The name stands within the type of an array or a function.
  if (is_typedef ? item.name + 1 != end : !code.is(item.name + 1, "=") || code.is_mark(end - 1, ")]"))
    return std::nullopt;
  const Range type = is_typedef ? Range{item.all.begin, item.name} : Range{item.name + 2, end};
  return std::pair(std::string(item.names[0]), Alias{template_of(code, item), plain_type(code.tokens(type))});
}

void Classes::add_class(const Code& code, const Item& item, bool is_nested) {
  if (item.inside.end == 0 || code.is(item.keyword, "enum")) return;
  Class& added = classes_.emplace_back(Class{template_of(code, item)});
  added.is_nested = is_nested;
  // The arguments of a specialization are not its parameters.
  if (!item.arguments.empty()) {
    for (auto& [name, fallback] : std::exchange(added.parameters, {}))
      added.aliases.emplace_back(name, Alias{{}, tokenize("hone_unknown")});
  }
  const Range head{item.keyword, item.inside.begin - 1};
  if (const std::size_t colon = code.find_mark(head, ":"); colon < head.end) {
    for (const Tokens base : split_at_commas(code.tokens({colon + 1, head.end})))
      added.bases.push_back(plain_type(base));
  }
  add_members(code, item, added);
  for (Member& member : added.members) {
    member.is_derived =
        member.initializer && std::ranges::count(*member.initializer, "this", &Token::text) > 0;
  }
  by_name_.emplace(unnamed_class(item), &added);
  const std::size_t names = item.names.size() - (item.has(Item::is_typedef) ? 0 : item.declarators.size());
  for (const std::string_view name : std::span(item.names).first(names)) by_name_.emplace(name, &added);
}

void Classes::add_members(const Code& code, const Item& item, Class& owner) {
  for (const Item& member : item.members) {
    if (member.is_constructor && !member.needs_no_body) {
      const Tokens parameters = code.tokens(member.parameters);
      owner.has_constructor = true;
      owner.has_default_constructor |=
          parameters.empty() || spell(parameters) == "void" ||
          find_outside_brackets(parameters, "=") < find_outside_brackets(parameters, ",");
    }
    if (auto alias = alias_of(code, member)) owner.aliases.push_back(std::move(*alias));
    const bool is_class = member.is(Item::Kind::type) && member.inside.end != 0;
    if (is_class && member.names.empty()) {
      add_members(code, member, owner);
    } else if (is_class) {
      add_class(code, member, true);
    }
    if (member.declarators.empty() || member.has(Item::is_static | Item::is_typedef)) continue;
    const auto start_of = [&](const Declarator& declarator) {
      std::size_t start = declarator.name;
      while (code.is_any(start - 1, {"*", "const", "volatile", "__restrict__", "__restrict"})) --start;
      return start;
    };
    const Spelling base = is_class
                              ? tokenize(unnamed_class(member))
                              : copy_of(code.tokens({member.all.begin, start_of(member.declarators[0])}));
    for (std::size_t i = 0; i < member.declarators.size(); ++i) {
      const Declarator& declarator = member.declarators[i];
      const std::size_t end =
          i + 1 < member.declarators.size() ? start_of(member.declarators[i + 1]) : member.all.end;
      Spelling written = base;
      std::ranges::copy(code.tokens({start_of(declarator), declarator.name}), std::back_inserter(written));
      Type type{plain_type(written), static_cast<std::size_t>(declarator.rank)};
      // As for a pointer to a function.
      if (code.is(declarator.name + 1, ")")) type = {};
      const std::size_t rest = declarator.name + (code.is(declarator.name + 1, ")") ? 2 : 1);
      owner.members.push_back(
          {code[declarator.name].text, std::move(type), initializer_in(code, {rest, end - 1})});
    }
  }
}

Classes::Type Classes::resolve(Tokens type) const { return settled(expand({copy_of(type)}, 0)); }

std::vector<std::string> Classes::field_names(const Type& type) const {
  std::vector<std::string> names;
  for (const Instance& instance : instances_of(type, 0)) {
    for (const Member& member : instance.definition->members) {
      if (std::ranges::count(names, member.name) == 0) names.push_back(member.name);
    }
  }
  return names;
}

Classes::Type Classes::expand(Type type, int depth) const {
  if (depth == 0) type.tokens = plain_type(type.tokens);
  const TypeName parts(type.tokens);
  if (depth > max_type_depth) return {};
  if (parts.name.empty() || (parts.scope.empty() && opaque_.contains(parts.name))) return type;
  const std::vector<Instance> scopes =
      instances_of(expand({copy_of(parts.scope), 0, type.outer}, depth + 1), depth + 1);
  std::optional<Spelling> meaning;
  for (const Instance& scope : scopes) {
    if (const auto own = scope.bindings.find(parts.name); own != scope.bindings.end() && !meaning)
      meaning = own->second;
  }
  if (!scopes.empty()) type.outer = scopes[0].bindings;
  if (scopes.empty() && aliases_.count(parts.name) == 1) {
    const Alias& alias = aliases_.find(parts.name)->second;
    meaning = substituted(alias.type, alias.bind(parts.arguments, {}));
  }
  // As in `typedef struct Params Params`.
  if (!meaning || (meaning->size() == 1 && meaning->front() == parts.name)) return type;
  meaning->insert(meaning->end(), parts.suffix.begin(), parts.suffix.end());
  return expand({std::move(*meaning), type.rank, type.outer}, depth + 1);
}

std::vector<Classes::Instance> Classes::instances_of(const Type& type, int depth) const {
  const TypeName parts(type.tokens);
  std::vector<Instance> instances;
  if (depth > max_type_depth || (parts.scope.empty() && opaque_.contains(parts.name))) return instances;
  // Many classes may have a `Params` of their own, and only a compiler can tell which this is.
  if (!parts.scope.empty() && opaque_.contains(parts.scope[0].text)) return instances;
  const auto [first, last] = by_name_.equal_range(parts.name);
  for (const auto& [name, definition] : std::ranges::subrange(first, last)) {
    Bindings bindings = definition->bind(parts.arguments, definition->is_nested ? type.outer : Bindings());
    for (const auto& [alias, meaning] : definition->aliases) {
      if (meaning.parameters.empty()) bindings[alias] = substituted(meaning.type, bindings);
    }
    instances.push_back({definition, bindings});
    for (const Spelling& base : definition->bases) {
      const Type its_type = expand({substituted(base, bindings), 0, bindings}, depth + 1);
      // A template may derive from another instance of itself.
      if (TypeName(its_type.tokens).name == parts.name) continue;
      std::ranges::move(instances_of(its_type, depth + 1), std::back_inserter(instances));
    }
  }
  return instances;
}

bool Classes::has_constructor(const Type& type) const {
  return std::ranges::any_of(instances_of(type, 0),
                             [](const Instance& one) { return one.definition->has_constructor; });
}

std::vector<Classes::Member> Classes::find(const Type& type, std::string_view name) const {
  const std::vector<Instance> instances = instances_of(type, 0);
  const bool is_constructed = std::ranges::any_of(
      instances, [](const Instance& one) { return one.definition->has_default_constructor; });
  std::vector<Member> found;
  const auto add = [&](const Class& owner, const Bindings* bindings, const auto& has_member) {
    const auto named = [&](const Member& member) { return member.name == name; };
    for (Member member : owner.members | std::views::filter(named)) {
      member.type =
          bindings != nullptr
              ? settled(expand({substituted(member.type.tokens, *bindings), member.type.rank, *bindings}, 1))
              : Type();
      for (std::size_t i = 0; member.initializer && i < member.initializer->size(); ++i) {
        const Spelling& value = *member.initializer;
        member.is_derived |=
            (i == 0 || (value[i - 1] != "::" && value[i - 1] != ".")) && has_member(value[i].text);
      }
      member.may_be_constructed = owner.has_default_constructor || is_constructed;
      found.push_back(std::move(member));
    }
  };
  const auto has = [](const Class& owner, const std::string& word) {
    return std::ranges::count(owner.members, word, &Member::name) > 0;
  };
  for (const Instance& instance : instances) {
    add(*instance.definition, &instance.bindings, [&](const std::string& word) {
      return std::ranges::any_of(instances, [&](const Instance& one) { return has(*one.definition, word); });
    });
  }
  if (!found.empty()) return found;
  for (const Class& owner : classes_)
    add(owner, nullptr, [&](const std::string& word) { return has(owner, word); });
  return found;
}

}  // namespace hone::frontend
