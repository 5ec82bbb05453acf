#include "frontend/strip/idioms.h"

#include "frontend/outline/keywords.h"
#include "frontend/outline/statements.h"

namespace hone::frontend {
namespace {

bool sets_to_zero(const Code& code, const Accesses& accesses, std::size_t use) {
  const bool sets =
      (code.is(use + 1, "=") && code.is(use + 3, ";")) || accesses.callee_of(use) == "atomicExch";
  return sets && code[use + 2].text.starts_with('0');
}

/// Whether it names nothing but the thread's place in the grid.
bool is_fixed(const Code& code, Range range) {
  static const WordList places("blockDim blockIdx gridDim threadIdx tid");
  for (std::size_t i = range.begin; i < range.end; ++i) {
    const std::string_view word = code[i].text;
    if (code[i].is_identifier() && !code.is_member(i) && !places.has(word) && !is_operation(word))
      return false;
  }
  return true;
}

}  // namespace

bool is_ticket_counter(const Code& code, const Accesses& accesses, const Selection& selection,
                       std::span<const std::size_t> uses) {
  const bool has_fence = selection.used.contains("__threadfence");
  bool is_reset = false;
  for (const std::size_t use : uses) {
    const std::string_view callee = accesses.callee_of(use);
    const Range call{use, code.closing(code.enclosing(use))};
    if (sets_to_zero(code, accesses, use)) {
      is_reset |= has_fence && selection.used.contains("gridDim");
    } else if (callee == "atomicInc") {
      // It wraps when it returns its limit.
      const bool is_compared_with_limit =
          has_fence && code.is(call.end + 1, "==") && code.is(call.end + 2, code[use + 2].text);
      is_reset |= is_compared_with_limit || (code.mentions(call, "gridDim") && code.mentions(call, "-"));
    } else if (callee != "atomicAdd") {
      return false;
    }
  }
  return is_reset;
}

bool is_lock(const Code& code, const Accesses& accesses, std::span<const std::size_t> uses) {
  const auto releases = [&](std::size_t use) { return sets_to_zero(code, accesses, use); };
  const auto takes_or_releases = [&](std::size_t use) {
    const std::string_view callee = accesses.callee_of(use);
    return releases(use) || ((callee == "atomicCAS" || callee == "atomicExch") &&
                             accesses.callee_of(code.enclosing(use)) == "while");
  };
  return std::ranges::any_of(uses, releases) && std::ranges::all_of(uses, takes_or_releases);
}

bool is_scratch(const Outline& outline, const Accesses& accesses, const Declarator& variable,
                std::span<const std::size_t> uses, bool has_ticket_counter) {
  const Code& code = outline.code;
  if (uses.empty() || variable.has_initializer) return false;
  const Item* function = outline.item_at(uses.front());
  const auto first_read =
      std::ranges::find_if(uses, [&](std::size_t use) { return accesses.at(use, variable).reads; });
  const auto writes = [&](std::size_t use) { return accesses.at(use, variable).writes; };
  if (first_read == uses.begin() || !function->all.contains(uses.back()) ||
      std::any_of(first_read, uses.end(), writes))
    return false;
  // A read within the last assignment comes before it.
  if (first_read != uses.end() && !code.mentions({*(first_read - 1), *first_read}, ";")) return false;
  const auto is_assigned_alike = [&](std::size_t use) {
    if (!is_fixed(code, {use + 1, code.find_mark({use + 1, function->all.end}, "=")})) return false;
    for (std::size_t at = use; at > function->body.begin && at != Code::none; at = code.enclosing(at)) {
      const Range condition{start_of_statement(code, at), at};
      if (code.mentions(condition, "else") || code.mentions(condition, "case") || !is_fixed(code, condition))
        return false;
    }
    return true;
  };
  return has_ticket_counter || std::all_of(uses.begin(), first_read, is_assigned_alike);
}

}  // namespace hone::frontend
