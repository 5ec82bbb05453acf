#include "engine/dispatch/overload_table.h"

#include "engine/binding/raw_pointers.h"
namespace hone::detail {
namespace {

using frontend::Expression;

/// A raw pointer without an extent has no dimensions to round, so the default config's grid stands for them.
void add_default_grid(const Overload& overload, std::vector<Expression>& keys) {
  tune::Point point(overload.space.sizes.size());
  if (!overload.space.seek(point)) return;
  const frontend::Scope scope = overload.scope.with(overload.config_at(point));
  for (const Condition& condition : overload.conditions) {
    if (condition.kind != Condition::Kind::grid) continue;
    Expression extent = scope.bind(condition.value.expression());
    extent.origin = condition.value.expression().origin;
    if (!extent.is_constant() && extent.op != frontend::Op::given_geometry)
      keys.push_back(frontend::make_operation(frontend::Op::next_pow2, {std::move(extent)}));
  }
}

/// What selects a record, besides the signature: `key`, and a geometry that the caller gave.
std::vector<Expression> keys_of(const Overload& overload) {
  std::vector<Expression> keys;
  if (!overload.is_tunable) return keys;
  for (const Expression& key : overload.program.definition.keys) {
    const Expression bound = overload.scope.bind(key);
    if (!frontend::is_bound(bound)) frontend::fail(key.origin->location, "a key cannot depend on a tunable");
    frontend::collect_integer_parts(bound, keys);
  }
  for (const Condition& condition : overload.conditions) {
    const Expression& value = condition.value.expression();
    if (value.op != frontend::Op::given_geometry) continue;
    if (condition.kind != Condition::Kind::grid) {
      keys.push_back(value);
    } else if (overload.program.definition.keys.empty()) {
      keys.push_back(frontend::make_operation(frontend::Op::next_pow2, {value}));
    }
  }
  if (overload.device.is_cuda() && overload.program.definition.keys.empty() &&
      std::ranges::any_of(overload.first_arguments, is_unsized))
    add_default_grid(overload, keys);
  return keys;
}

}  // namespace

OverloadTable::OverloadTable(Workload& owner, const DispatchOptions& options, const Request& request,
                             Device target, int its_partition)
    : Overload(owner, options, request, target, its_partition),
      defaults(options.pinned ? std::make_shared<RankedConfigs>(*this, *options.pinned)
                              : std::make_shared<RankedConfigs>(*this)),
      entries(keys_of(*this), first_arguments) {}

TuningEntry& OverloadTable::entry_for(frontend::Inputs inputs) {
  if (TuningEntry* known = entries.find(inputs)) return *known;
  workload.generation.count_entry();
  return entries.insert(inputs, std::make_shared<TuningEntry>());
}

}  // namespace hone::detail
