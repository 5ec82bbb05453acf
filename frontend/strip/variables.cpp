// Who sets the variables in device memory that a kernel reads. Each binary has a copy of its own, which
// neither host code nor another kernel fills.
#include "frontend/outline/statements.h"
#include "frontend/strip/idioms.h"
#include "frontend/strip/passes.h"

namespace hone::frontend {
namespace {

using Kind = Item::Kind;

struct Variable {
  Declarator declarator;
  unsigned specifiers = 0;
  std::vector<std::size_t> uses;
  /// Whether another file could name it, and no constructor gives it a value.
  bool is_fillable = false;
};

bool is_fillable(const Outline& outline, const Item& variable) {
  const Code& code = outline.code;
  for (std::size_t open = code.enclosing(variable.all.begin); open != Code::none;
       open = code.enclosing(open)) {
    if (code.is(open - 1, "namespace")) return false;
  }
  const auto is_data = [](const Item& member) {
    return member.is(Kind::variable) && !member.has(Item::is_static);
  };
  const auto gives_value = [&](const Item& member) {
    return member.is_constructor ||
           (is_data(member) && std::ranges::any_of(member.declarators, &Declarator::has_initializer));
  };
  const auto needs_no_filling = [&](const Item* type) {
    return type->is(Kind::type) && type->inside.end != 0 && !code.is(type->keyword, "enum") &&
           (std::ranges::none_of(type->members, is_data) || std::ranges::any_of(type->members, gives_value));
  };
  if (variable.has(Item::is_static) || needs_no_filling(&variable)) return false;
  for (std::size_t i = variable.all.begin; i < variable.declarators[0].name; ++i) {
    if (!variable.declarators[0].is_pointer &&
        std::ranges::any_of(outline.find(code[i].text), needs_no_filling))
      return false;
  }
  return true;
}

void add_static_locals(const Code& code, const Selection& selection, const Item& item,
                       std::vector<Variable>& variables) {
  for (const Item& member : item.members) add_static_locals(code, selection, member, variables);
  for (std::size_t i = item.body.begin; i < item.body.end; ++i) {
    if (!code.is(i, "static") || !selection.is_kept[i]) continue;
    const std::size_t last = std::min(code.closing(code.enclosing(i)), item.body.end);
    std::size_t end = i;
    while (end < last && !code.is_mark(end, "=;,[{(")) end = code.after_name(end);
    const Range head{start_of_statement(code, i), end};
    const auto has = [&](std::string_view word) { return code.mentions(head, word); };
    if (code.is(end, "(") || has("const") || has("constexpr") || has("__shared__")) continue;
    for (std::size_t name = end - 1; name < last && !code.is(name, ";"); name = code.closing(name) + 1) {
      if (name != end - 1 && !(code.is(name - 1, ",") && code[name].is_identifier())) continue;
      Variable variable{{.name = name, .is_pointer = has("*"), .has_initializer = true}, Item::device};
      for (std::size_t next = name + 1; code.is(next, "["); next = code.closing(next) + 1)
        ++variable.declarator.rank;
      for (std::size_t use = name + 1; use < last; ++use) {
        if (code.is(use, code[name].text) && !code.is_member(use)) variable.uses.push_back(use);
      }
      variables.push_back(std::move(variable));
    }
  }
}

std::vector<Variable> kept_variables(const Outline& outline, const Selection& selection) {
  const Code& code = outline.code;
  // By name, then by the innermost namespace.
  std::map<std::string_view, std::map<std::string_view, Variable>> by_name;
  std::vector<Variable> variables;
  Names names;
  for (const Item* item : selection.items) {
    add_static_locals(code, selection, *item, variables);
    if (!item->has(Item::device | Item::constant_memory | Item::managed) ||
        item->has(Item::shared | Item::compile_time))
      continue;
    const bool may_be_filled = !item->declarators.empty() && is_fillable(outline, *item);
    for (const Declarator& declarator : item->declarators) {
      const std::string_view name = *names.insert(code[declarator.name].text).first;
      const std::string_view space =
          item->owner.empty() ? code[code.enclosing(item->all.begin) - 1].text : item->owner;
      Variable& variable =
          by_name[name].try_emplace(space, Variable{declarator, item->specifiers}).first->second;
      variable.declarator.has_initializer |= declarator.has_initializer;
      variable.is_fillable = may_be_filled;
    }
  }
  if (names.empty()) return variables;
  auto mentions = find_mentions(outline, names);
  for (auto& [name, rivals] : by_name) {
    for (const std::size_t use : mentions[name].uses) {
      const auto named = code.is(use - 1, "::") ? rivals.find(code[use - 2].text) : rivals.end();
      for (auto& [space, variable] : rivals) {
        if (named == rivals.end() || named->first == space) variable.uses.push_back(use);
      }
    }
    for (auto& [space, variable] : rivals) variables.push_back(std::move(variable));
  }
  return variables;
}

class Analysis {
 public:
  Analysis(const Outline& outline, const HostTypes& host_types, std::string_view kernel, Selection& selection)
      : outline_(outline),
        code_(outline.code),
        host_types_(host_types),
        accesses_(outline),
        kernel_(kernel),
        selection_(selection) {
    // The Driver API finds a variable by a string.
    for (std::size_t i = 0; i < code_.size(); ++i) {
      const std::string& text = code_[i].text;
      if (text.size() > 2 && text[0] == '"' &&
          accesses_.callee_of(i).find("GetGlobal") != std::string_view::npos)
        filled_unnamed_.insert(text.substr(1, text.size() - 2));
    }
    // Host code is often hidden from NVRTC.
    for (const HiddenLine& hidden : outline.unit.hidden) {
      const auto copies = [](const Token& token) { return token.text.find("ToSymbol") != std::string::npos; };
      if (std::ranges::any_of(hidden.line, copies) &&
          std::ranges::count(hidden.condition, "__CUDACC_RTC__", &Token::text) > 0)
        add_words(filled_unnamed_, hidden.line);
    }
  }

  struct Uses {
    /// The kernel's own.
    std::vector<std::size_t> reads;
    bool is_written = false;
    bool is_written_anywhere = false;
    bool is_filled_by_host = false;
    bool is_written_by_other_kernel = false;
  };

  Uses uses_of(const Variable& variable) {
    Uses uses{.is_filled_by_host = filled_unnamed_.contains(code_[variable.declarator.name].text)};
    const bool is_managed = (variable.specifiers & Item::managed) != 0;
    for (const std::size_t use : variable.uses) {
      const Item* item = outline_.item_at(use);
      const std::string_view callee = accesses_.callee_of(use);
      if (code_.is(use - 1, "sizeof") || callee == "sizeof" || callee == "decltype" || item->is(Kind::alias))
        continue;
      Access access = accesses_.at(use, variable.declarator);
      if (variable.declarator.is_const || (variable.specifiers & Item::constant_memory) != 0) access = {};
      uses.is_written_anywhere |= access.writes;
      if (selection_.is_kept[use]) {
        if (access.reads) uses.reads.push_back(use);
        uses.is_written |= access.writes;
      } else if (!item->has(Item::device | Item::kernel | Item::compile_time)) {
        const bool only_looks =
            callee.find("FromSymbol") != std::string_view::npos || callee == "cudaGetSymbolSize";
        const bool is_copied_to = callee.find("ToSymbol") != std::string_view::npos;
        uses.is_filled_by_host |=
            is_copied_to || (!only_looks && (is_managed ? access.writes : !variable.declarator.is_const));
      } else if (is_managed && code_.mentions(item->head(), "__host__")) {
        uses.is_filled_by_host |= access.writes;
      }
      uses.is_written_by_other_kernel |= access.writes && others().is_kept[use];
    }
    return uses;
  }

  /// Takes out those that carry nothing from one launch to the next.
  void drop_idioms(std::vector<Variable>& variables) const {
    const auto own_uses = [&](const Variable& variable) {
      std::vector<std::size_t> uses = variable.uses;
      std::erase_if(uses, [&](std::size_t use) { return !selection_.is_kept[use]; });
      std::ranges::sort(uses);
      return uses;
    };
    const bool has_ticket_counter =
        std::erase_if(variables, [&](const Variable& variable) {
          return is_ticket_counter(code_, accesses_, selection_, own_uses(variable));
        }) != 0;
    std::erase_if(variables, [&](const Variable& variable) {
      const std::vector<std::size_t> uses = own_uses(variable);
      return is_lock(code_, accesses_, uses) ||
             is_scratch(outline_, accesses_, variable.declarator, uses, has_ticket_counter);
    });
  }

  /// Whether no compiler need be asked, or none can be.
  bool is_sure(std::size_t read) const {
    const Item* item = outline_.item_at(read);
    static const WordList conditions("&& ? if switch ||");
    if (code_[read].is_inexact || !item->has(Item::kernel)) return code_[read].is_inexact;
    // Only the first statements are looked at, so that this stays cheap.
    constexpr std::size_t most = 512;
    std::size_t i = item->body.begin;
    while (i < std::min(read, item->body.begin + most) && !conditions.has(code_[i].text)) ++i;
    return i == read;
  }

  void call_before(std::size_t read, const std::string& function) {
    const Range name = accesses_.name_at(read);
    const std::size_t last = name.end - 1;
    selection_.is_kept[name.begin] = selection_.is_kept[last] = false;
    selection_.replacements[last] = code_[last].text + ")";
    std::string& first =
        selection_.replacements.try_emplace(name.begin, code_[name.begin].text).first->second;
    first = fmt::format("(::{}(), {}", function, first);
  }

 private:
  /// What the source's other kernels reach.
  const Selection& others() {
    if (others_) return *others_;
    Roots roots{.is_lenient = true};
    for (const Item& item : outline_.items) {
      if (item.has(Item::kernel) && !item.names.empty() && item.names[0] != kernel_)
        roots.kernels.insert(item.names[0]);
    }
    others_ = select(outline_, host_types_, roots);
    // Operators are kept for any kernel, and so even for none.
    if (roots.kernels.empty()) others_->is_kept.assign(code_.size(), false);
    return *others_;
  }

  const Outline& outline_;
  const Code& code_;
  const HostTypes& host_types_;
  const Accesses accesses_;
  std::string_view kernel_;
  Selection& selection_;
  std::optional<Selection> others_;
  /// What host code fills without a token of `Unit::code` naming it.
  Words filled_unnamed_;
};

}  // namespace

std::string guard_variables(const Outline& outline, const HostTypes& host_types, std::string_view kernel,
                            const Words& filled, Selection& selection, Findings& findings) {
  std::vector<Variable> variables = kept_variables(outline, selection);
  if (variables.empty()) return {};
  Analysis analysis(outline, host_types, kernel, selection);
  analysis.drop_idioms(variables);
  std::string declarations;
  for (const Variable& variable : variables) {
    const Token& name = outline.code[variable.declarator.name];
    const Location where = outline.unit.locate(name);
    if (filled.contains(name.text)) continue;
    const Analysis::Uses uses = analysis.uses_of(variable);
    if (uses.reads.empty()) continue;
    // These are for another file to fill. A caller who fills some leaves the others at zero by choice.
    const bool is_for_others = (variable.specifiers & (Item::constant_memory | Item::is_extern)) != 0
                                   ? !uses.is_written
                                   : variable.is_fillable && !uses.is_written_anywhere;
    const bool is_unset = is_for_others && !variable.declarator.has_initializer && filled.empty();
    const std::string_view problem =
        uses.is_filled_by_host            ? "which host code fills, and host code does not run"
        : uses.is_written_by_other_kernel ? "which another kernel may write, and kernels share no variables"
        : is_unset                        ? "which has no initializer and which nothing fills"
                                          : "";
    if (problem.empty()) {
      if (uses.is_written && !findings.state) findings.state = {name.text, where};
      continue;
    }
    const std::string message = fmt::format(
        "'{0}' reads '{1}', {2}. Fill it from an argument, with the directives 'param values' and "
        "'global {1} = values'; or make it a parameter{3}",
        kernel, name.text, problem,
        is_unset && !uses.is_filled_by_host ? ". If it is meant to be zero, give it an initializer" : "");
    if (std::ranges::any_of(uses.reads, [&](std::size_t read) { return analysis.is_sure(read); }))
      fail(where, "{}", message);
    const std::string function = "hone_unfilled_" + name.text;
    for (const std::size_t read : uses.reads) analysis.call_before(read, function);
    declarations += fmt::format("__device__ void {}();\n", function);
    findings.notes[function] = fmt::format("{}: note: {}", where.describe(), message);
  }
  return declarations;
}

}  // namespace hone::frontend
