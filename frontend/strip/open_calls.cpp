#include "frontend/strip/open_calls.h"

#include "frontend/expressions/literal.h"
#include "frontend/outline/statements.h"

namespace hone::frontend {
namespace {

/// `opaque` stands for a template's parameter.
struct Variable {
  DType type;
  bool is_pointer = false;
};

/// What the overloads of one name take in one place.
struct Slot {
  std::set<DType> numbers;
  bool takes_any = false;
  bool takes_other = false;
};

class Finder {
 public:
  Finder(const Outline& outline, const Selection& selection) : code_(outline.code), selection_(selection) {
    for (const Item* item : selection.items) {
      if (item->is(Item::Kind::function) && !item->has(Item::kernel) && !item->names.empty() &&
          !outline.declares(item->owner, Item::Kind::type))
        add_overload(*item);
    }
  }

  std::optional<std::size_t> find_in(const Item& item, Names generic) const {
    generic.merge(type_parameters_of(code_, item));
    for (const Item& member : item.members) {
      if (const auto call = find_in(member, generic)) return call;
    }
    if (!item.is(Item::Kind::function)) return std::nullopt;
    Variables variables;
    for (std::size_t i = item.parameters.begin; i < item.body.end; ++i) {
      if (!selection_.is_kept[i] || !code_[i].is_identifier() || code_.is_member(i)) continue;
      if (code_.is_mark(i + 1, "=;,)[{")) {
        if (const auto variable = declared_before(i, generic))
          variables.insert_or_assign(code_[i].text, *variable);
      }
      if (code_.is(i + 1, "(") && is_open(i, variables)) return i;
    }
    return std::nullopt;
  }

 private:
  using Variables = std::map<std::string_view, Variable>;

  /// The type that ends at `end`, if it is a number or a template's parameter, or points to one.
  std::optional<Variable> declared_before(std::size_t end, const Names& generic) const {
    bool is_pointer = false;
    for (; code_.is_any(end - 1, {"*", "&", "const"}) || code_[end - 1].text.starts_with("__restrict"); --end)
      is_pointer |= code_.is(end - 1, "*");
    const std::string& word = code_[end - 1].text;
    if (generic.contains(word)) return Variable{DType::opaque, is_pointer};
    const auto type = dtype_of_spelling(code_.is(end - 2, "unsigned") ? "unsigned " + word : word);
    return type ? std::optional(Variable{*type, is_pointer}) : std::nullopt;
  }

  void add_overload(const Item& function) {
    Names generic = type_parameters_of(code_, function);
    generic.insert("auto");
    const std::vector<Range> parameters = split_at_commas(code_, function.parameters);
    std::vector<Slot>& slots = slots_[function.names[0]];
    slots.resize(std::max(slots.size(), parameters.size()));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      std::size_t end = parameters[i].begin;
      while (end < parameters[i].end && !code_.is_mark(end, "=[")) ++end;
      std::optional<Variable> parameter = declared_before(end, generic);
      if (!parameter) parameter = declared_before(end - 1, generic);
      if (parameter && parameter->type == DType::opaque) {
        slots[i].takes_any = true;
      } else if (parameter && !parameter->is_pointer) {
        slots[i].numbers.insert(parameter->type);
      } else {
        slots[i].takes_other = true;
      }
    }
  }

  /// Of a number, a variable, or what a pointer leads to.
  std::optional<DType> type_of(Range argument, const Variables& variables) const {
    const std::string& first = code_[argument.begin].text;
    const bool is_alone = argument.end == argument.begin + 1;
    if (is_alone && code_[argument.begin].kind == Token::Kind::number) {
      if (first.find_first_not_of("0123456789") == std::string::npos) return DType::i32;
      if (first.find('.') == std::string::npos) return std::nullopt;
      return first.ends_with('f') || first.ends_with('F') ? DType::f32 : DType::f64;
    }
    const bool is_target = first == "*" && argument.end == argument.begin + 2;
    const bool is_element =
        code_.is(argument.begin + 1, "[") && code_.closing(argument.begin + 1) + 1 == argument.end;
    const auto found = variables.find(code_[argument.begin + (is_target ? 1 : 0)].text);
    if (found == variables.end() || !(is_alone ? !found->second.is_pointer : is_target || is_element))
      return std::nullopt;
    return found->second.type;
  }

  bool is_open(std::size_t name, const Variables& variables) const {
    const auto slots = slots_.find(code_[name].text);
    if (slots == slots_.end()) return false;
    const std::vector<Range> arguments = split_at_commas(code_, {name + 2, code_.closing(name + 1)});
    for (std::size_t i = 0; i < std::min(arguments.size(), slots->second.size()); ++i) {
      const Slot& slot = slots->second[i];
      const std::optional<DType> type = type_of(arguments[i], variables);
      if (type && slot.numbers.contains(*type)) continue;
      if (slot.takes_any) return true;
      // A literal that converts, as in `f(x, 2)`, is too common to be a sign of anything.
      if (!type || slot.takes_other || slot.numbers.empty() ||
          code_[arguments[i].begin].kind == Token::Kind::number)
        continue;
      // Beside other arguments, an integer of another width is an index or a count.
      const bool are_integers = !is_floating(*type) && std::ranges::none_of(slot.numbers, is_floating);
      if (!are_integers || arguments.size() == 1) return true;
    }
    return false;
  }

  const Code& code_;
  const Selection& selection_;
  std::unordered_map<std::string_view, std::vector<Slot>> slots_;
};

}  // namespace

std::optional<std::size_t> find_open_call(const Outline& outline, const Selection& selection) {
  const Finder finder(outline, selection);
  for (const Item* item : selection.items) {
    if (const auto call = finder.find_in(*item, {})) return call;
  }
  return std::nullopt;
}

}  // namespace hone::frontend
