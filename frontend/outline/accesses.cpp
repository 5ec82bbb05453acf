#include "frontend/outline/accesses.h"

#include "frontend/outline/keywords.h"
#include "frontend/outline/statements.h"

namespace hone::frontend {
namespace {

/// How many calls deep a pointer is followed.
constexpr int max_depth = 3;

Range parameter_of(const Code& code, const Item& function, std::size_t index) {
  Range parameter{function.parameters.begin, function.parameters.begin};
  for (std::size_t& i = parameter.end; i < function.parameters.end;) {
    if (code.is(i, ",") && index-- == 0) return parameter;
    if (code.is(i, ",")) parameter.begin = i + 1;
    i = code.after(i);
  }
  return index == 0 || code.mentions(parameter, "...") ? parameter : Range();
}

}  // namespace

Accesses::Accesses(const Outline& outline) : outline_(outline), code_(outline.code) {
  for (std::size_t i = 0; i < code_.size(); ++i) {
    if (code_[i].is_identifier() && code_.is(i + 1, "(")) uncalled_.try_emplace(code_[i].text);
  }
  for (std::size_t i = 0; i < code_.size(); ++i) {
    const auto places = code_.is_mark(i + 1, "=,)") ? uncalled_.find(code_[i].text) : uncalled_.end();
    if (places != uncalled_.end()) places->second.push_back(i);
  }
  for (const Item& item : outline.items) add_members(item);
}

void Accesses::add_members(const Item& type) {
  for (const Item& member : type.members) {
    add_members(member);
    for (const Declarator& field : member.declarators) {
      int& rank = member_ranks_[code_[field.name].text];
      rank = std::max(rank, field.rank);
    }
    if (member.is(Item::Kind::function)) methods_[code_[member.name].text].push_back(&member);
  }
}

Range Accesses::name_at(std::size_t use) const {
  Range name{use, use + 1};
  while (code_.is(name.begin - 1, "::")) name.begin -= ends_operand(name.begin - 2) ? 2 : 1;
  const auto declarations = outline_.find(code_[use].text);
  if (!declarations.empty() && declarations[0]->is_template) name.end = code_.after_name(use);
  return name;
}

std::string_view Accesses::callee_of(std::size_t use) const {
  const std::size_t open = code_.enclosing(use);
  if (!code_.is(open, "(")) return {};
  std::size_t name = open - 1;
  for (int depth = 0; code_.is(name, ">") || depth > 0; --name) {
    depth += code_.is(name, ">") ? 1 : code_.is(name, "<") ? -1 : 0;
    if (name == 0 || code_.is_mark(name, ";{}")) return {};
  }
  return code_[name].is_identifier() ? std::string_view(code_[name].text) : std::string_view();
}

bool Accesses::ends_operand(std::size_t i) const {
  return code_.is(i, "]") ||
         (code_.is(i, ")") && !code_.is(i - 1, "*") && !is_operation(code_[code_.enclosing(i) - 1].text)) ||
         (code_[i].kind <= Token::Kind::number && !is_operation(code_[i].text));
}

Accesses::Operand Accesses::operand_at(std::size_t use, int rank) const {
  Operand operand{name_at(use), rank};
  auto& [begin, end] = operand.range;
  while (true) {
    if (code_.is(end, "[")) {
      --operand.rank;
      end = code_.closing(end) + 1;
    } else if (code_.is(end, ".") || (code_.is(end, "->") && operand.rank > 0)) {
      if (operand.rank < 0) return operand;
      const auto member = member_ranks_.find(code_[end + 1].text);
      operand.rank = member == member_ranks_.end() ? 0 : member->second;
      end += 2;
    } else if (code_.is(end, "(") || code_.is(end, "->")) {
      return operand;
    } else if (code_.is_mark(begin - 1, "*&") && !ends_operand(begin - 2)) {
      operand.rank += code_.is(--begin, "*") ? -1 : 1;
    } else if (code_.is(begin - 1, "(") && code_.is(end, ")") && callee_of(begin).ends_with("_cast") &&
               code_.is(begin - 3, "*")) {
      operand.rank = operand.rank > 0 ? 1 : operand.rank;
      while (!code_[begin].text.ends_with("_cast")) --begin;
      ++end;
    } else if (code_.is(begin - 1, "(") && code_.is(end, ")") && !ends_operand(begin - 2) &&
               !code_.is(begin - 2, ">") && code_[begin - 2].kind != Token::Kind::string &&
               (code_.is(begin - 2, "return") || !code_[begin - 2].is_identifier())) {
      --begin;
      ++end;
    } else {
      operand.is_address = operand.rank > 0;
      return operand;
    }
  }
}

bool Accesses::is_updated(Range operand) const {
  const auto is_step = [&](std::size_t i) {
    return code_.is_mark(i, "+-") && code_.is(i + 1, code_[i].text) && !code_[i + 1].spaced;
  };
  const std::size_t next = operand.end;
  const bool is_output =
      code_.is(operand.begin - 1, "(") && begins_with_any(code_[operand.begin - 2].text, {"\"=", "\"+"});
  const bool is_input = code_.is(operand.begin - 1, ">") && code_.is(operand.begin - 2, ">") &&
                        code_.is(operand.begin - 3, "cin");
  return is_output || is_input || is_step(next) || is_step(operand.begin - 2) ||
         (code_.is(next, ">") && code_.is(next + 1, ">") && code_.is(next + 2, "=")) ||
         ((code_.is_mark(next, "+-*/%&|^") || code_.is(next, "<<")) && code_.is(next + 1, "="));
}

bool Accesses::is_discarded(std::size_t begin, std::size_t end) const {
  if (code_.is_mark(begin - 1, "+-") && code_.is(end, ";")) begin -= 2;
  const bool follows_condition = code_.is(begin - 1, ")") && !ends_operand(begin - 1);
  return code_.is(code_.enclosing(begin), "{") && !code_.is_mark(end, ",)") &&
         (code_.is_mark(begin - 1, ";{}") || code_.is(begin - 1, "else") || follows_condition) &&
         (code_.is(end, ";") || code_.is(end + 1, "=") || code_.is(end + 2, ";"));
}

Access Accesses::at(std::size_t use, const Declarator& variable, int depth) const {
  const Operand operand = operand_at(use, variable.rank);
  const std::size_t next = operand.range.end;
  // What a pointer leads to is not the variable.
  if ((operand.rank < 0 && variable.is_pointer) || code_.is(next, "->")) return {};
  if (code_.is(next, "=")) return {.reads = false, .writes = true};
  if (is_updated(operand.range)) return {.reads = !is_discarded(operand.range.begin, next), .writes = true};
  const std::size_t call = code_.enclosing(use);
  if (callee_of(use).starts_with("atomic") && operand.range.begin == call + 1 && operand.is_address)
    return {.reads = !is_discarded(call - 1, code_.closing(call) + 1), .writes = true};
  if (!code_.is(next, "(")) return {.writes = may_be_written_later(operand, depth)};
  const bool is_method = code_.is_member(next - 1);
  const auto methods = methods_.find(is_method ? std::string_view(code_[next - 1].text) : "operator");
  if (methods == methods_.end())
    return {.writes = is_method && !member_ranks_.contains(code_[next - 1].text)};
  return {.writes = !variable.is_pointer && std::ranges::any_of(methods->second, [&](const Item* method) {
            return !code_.mentions({method->parameters.end, method->body.begin}, "const");
          })};
}

bool Accesses::gives_write_access(Range type, bool is_address) const {
  for (std::size_t i = type.begin; i < type.end; ++i) {
    if (code_.is(i, "const")) return false;
    if (code_.is_any(i, {"&", "&&"})) return true;
    if (code_.is(i, "*")) break;
  }
  return is_address;
}

bool Accesses::may_be_written_later(const Operand& operand, int depth) const {
  const auto [first, next] = operand.range;
  const std::size_t start = start_of_statement(code_, first);
  if (!operand.is_address && !code_.is_mark(next, ",);}")) return false;
  if (code_.is(first - 1, "return")) {
    const Item* function = outline_.item_at(first);
    return function == nullptr ||
           gives_write_access({function->all.begin, function->name}, operand.is_address);
  }
  const std::string_view callee = callee_of(first);
  const std::size_t open = code_.enclosing(first);
  if (callee.ends_with("_cast"))
    return gives_write_access({start_of_statement(code_, open), open}, operand.is_address);
  if (!callee.empty() && !is_operation(callee) && (start == first || operand.is_address))
    return may_be_written_by_callee(operand, depth);
  if (code_.is(first - 1, "{") && code_.is(first - 3, "&"))
    return gives_write_access({start_of_statement(code_, open), open}, false);
  const bool is_bound = code_.is_mark(first - 1, "=:") && code_.is_any(first - 3, {"&", "&&"});
  if (!(operand.is_address || is_bound) || !gives_write_access({start, first}, operand.is_address))
    return false;
  // A local pointer or reference is followed through its function.
  const Item* function = outline_.item_at(first);
  const bool is_local = code_.is_mark(first - 1, "=:") && code_.is_mark(first - 3, "*&") &&
                        begins_declaration(code_, start) && !code_.mentions({start, first}, "static") &&
                        function != nullptr && function->body.contains(first);
  const int rank = code_.is(first - 1, ":") ? operand.rank - 1 : operand.rank;
  return !is_local || is_written_in({next, function->body.end}, code_[first - 2].text, rank, depth);
}

bool Accesses::may_be_written_by_callee(const Operand& operand, int depth) const {
  static const WordList take_references("atomic_ref exchange ref swap tie");
  const std::size_t first = operand.range.begin;
  const std::string_view callee = callee_of(first);
  if (callee == "__ldg" || code_.mentions({start_of_statement(code_, first), first}, "const")) return false;
  std::size_t index = 0;
  for (std::size_t i = code_.enclosing(first) + 1; i < first; i = code_.closing(i) + 1)
    index += code_.is(i, ",") ? 1 : 0;
  const auto writes = [&](const Item* function) {
    return writes_parameter(*function, index, operand.is_address, depth);
  };
  const auto methods = methods_.find(callee);
  if (methods != methods_.end() || outline_.declares(callee, Item::Kind::function)) {
    // While it is being worked out, a recursive call finds that it may write.
    const auto [known, is_new] = writing_parameters_.try_emplace({callee, index, operand.is_address}, true);
    if (is_new)
      known->second = std::ranges::any_of(outline_.find(callee), writes) ||
                      (methods != methods_.end() && std::ranges::any_of(methods->second, writes));
    return known->second;
  }
  if (operand.is_address || take_references.has(callee)) return true;
  // CUDA's functions take values. A lambda, or a reference that is being made, is named nearby without a
  // call.
  const std::size_t open = code_.enclosing(first);
  if (code_.is(open - 2, "&") && begins_declaration(code_, start_of_statement(code_, open))) return true;
  const Item* function = outline_.item_at(first);
  constexpr std::size_t nearby = 4096;
  const std::size_t begin =
      std::max(function != nullptr ? function->all.begin : open, std::max(open, nearby) - nearby);
  const auto places = uncalled_.find(callee);
  if (places == uncalled_.end() || is_builtin_type(callee)) return false;
  const auto place = std::ranges::lower_bound(places->second, begin);
  return place != places->second.end() && *place < open;
}

bool Accesses::writes_parameter(const Item& function, std::size_t index, bool is_address, int depth) const {
  const Range parameter = parameter_of(code_, function, index);
  if (parameter.empty() || !gives_write_access(parameter, is_address)) return false;
  const Token& name = code_[parameter.end - 1];
  return function.body.empty() || !name.is_identifier() ||
         is_written_in(function.body, name.text, is_address ? 1 : 0, depth);
}

bool Accesses::is_written_in(Range range, std::string_view name, int rank, int depth) const {
  for (std::size_t i = range.begin; i < range.end; ++i) {
    if (code_.is(i, name) && !code_.is_member(i) &&
        (depth == max_depth || at(i, {.rank = rank}, depth + 1).writes))
      return true;
  }
  return false;
}

}  // namespace hone::frontend
