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

std::vector<const Expression*> Definition::expressions() const {
  std::vector<const Expression*> all;
  const auto add = [&](const std::vector<Expression>& list) {
    for (const Expression& expression : list) all.push_back(&expression);
  };
  for (const std::vector<Expression>* list : {&requirements, &grid, &block, &cluster, &shared, &keys})
    add(*list);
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
