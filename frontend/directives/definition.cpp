#include "frontend/directives/definition.h"

#include <algorithm>
#include <utility>

namespace hone::frontend {

Widenings::~Widenings() {
  for (const Entry* entry = first; entry != nullptr;) delete std::exchange(entry, entry->next);
}

const Directive* Definition::find_name(std::string_view name) const {
  for (const std::vector<Directive>* names : {&tunables, &options, &lets}) {
    const auto found = std::ranges::find(*names, name, &Directive::subject);
    if (found != names->end()) return &*found;
  }
  return nullptr;
}

bool Definition::is_variadic() const {
  return !flattening && (needs_form || std::ranges::any_of(passed, [&](std::size_t parameter) {
                           return !declaration.parameters[parameter].default_value.empty();
                         }));
}

bool Definition::takes_number(std::size_t parameter) const {
  const Parameter& declared = declaration.parameters[parameter];
  if (declared.is_pointer) return false;
  if (declared.deduces || declared.is_number_by_alias || dtype_of_spelling(declared.base_type) ||
      complex_of_spelling(declared.base_type))
    return true;
  const auto reads_it = [&](const Expression& node) {
    return node.op == Op::argument && node.name == declared.name;
  };
  return std::ranges::any_of(expressions(), [&](const Expression* expression) {
    return expression != &rules[parameter].value && expression->any(reads_it);
  });
}

std::vector<const Expression*> Definition::expressions() const {
  std::vector<const Expression*> all;
  const auto add = [&](const std::vector<Expression>& list) {
    for (const Expression& expression : list) all.push_back(&expression);
  };
  for (const Requirement& requirement : requirements) all.push_back(&requirement.test);
  for (const std::vector<Expression>* list : {&grid, &block, &cluster, &shared, &keys}) add(*list);
  for (const Directive& let : lets) add(let.expressions);
  for (const ParameterRules& rule : rules) {
    all.push_back(&rule.value);
    for (const std::optional<Expression>* part : {&rule.extent, &rule.scratch, &rule.on_multiple}) {
      if (*part) all.push_back(&**part);
    }
    if (!rule.tensor_map) continue;
    add(rule.tensor_map->box);
    all.push_back(&rule.tensor_map->swizzle);
  }
  return all;
}

bool Definition::directives_read(std::string_view name) const {
  const auto names_it = [&](const Expression& node) { return node.op == Op::name && node.name == name; };
  return std::ranges::any_of(expressions(),
                             [&](const Expression* expression) { return expression->any(names_it); });
}

}  // namespace hone::frontend
