#include "frontend/expressions/builder.h"

#include <hone/config.h>

namespace hone::frontend {
namespace {

std::optional<Value> neutral_value(std::string_view field) {
  if (field == "loop_orders") return Value::List{0, 1, 2, 3, 4, 5, 6, 7};
  if (field == "l2_groupings") return 1;
  if (field == "range_unroll_factors" || field == "range_num_stages") return 0;
  if (field == "flatten_loops" || field == "static_ranges") return false;
  if (field == "load_eviction_policies") return "";
  if (field == "indexing") return "pointer";
  if (field == "reduction_loops" || (field.starts_with("range_") && Config::is_typed_field(field)))
    return Value();
  return std::nullopt;
}

}  // namespace

Expression element_of(Expression field, Expression index) {
  const std::optional<Value> neutral = field.op == Op::name ? neutral_value(field.name) : std::nullopt;
  std::vector<Expression> operands{std::move(field), std::move(index)};
  if (neutral) operands.push_back(make_constant({*neutral}, operands[0].origin));
  return make_operation(Op::element, std::move(operands));
}

// <hone/tile/pipeline.cuh> has the same rule.
Expression stages_of(const Expression& loop) {
  const Builder make(loop.origin);
  const Expression own = element_of(make.name("range_num_stages"), loop);
  const Expression has_many = element_of(make.name("range_multi_buffers"), loop);
  const Expression asked = make.choose(own, own, make.name("num_stages"));
  const Expression least = make.choose(make.is(has_many, 1), make.value(2), make.value(1));
  return make.choose(make.is(has_many, 0), make.value(1), make.apply(Op::max, {asked, least}));
}

}  // namespace hone::frontend
