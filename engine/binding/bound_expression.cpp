#include "engine/binding/bound_expression.h"

namespace hone::detail {

std::int64_t BoundExpression::compute(frontend::Inputs inputs) const {
  if (expression_.op == frontend::Op::given_geometry) return inputs.geometry[expression_.number];
  return tape_ ? read_tape(inputs) : evaluate(expression_, inputs);
}

// Its large frame is no cost to short expressions.
[[gnu::noinline]] std::int64_t BoundExpression::read_tape(frontend::Inputs inputs) const {
  const std::optional<std::int64_t> value = Tape::Reader(*tape_, inputs).next();
  return value ? *value : evaluate(expression_, inputs);
}

BoundExpression::BoundExpression(frontend::Expression expression, std::span<const ArgumentData> arguments)
    : expression_(std::move(expression)) {
  using frontend::Op;
  const bool divides = (expression_.op == Op::ceil_div || expression_.op == Op::divide) &&
                       expression_.operands[1].op == Op::constant && expression_.operands[1].number > 0;
  const frontend::Expression& read = divides ? expression_.operands[0] : expression_;
  if (!frontend::reads_argument(read.op)) {
    tape_ = Tape::of(std::array{for_tape()}, arguments);
    return;
  }
  const auto position = static_cast<std::size_t>(read.number);
  const ArgumentData::Type type = arguments[position].type;
  offset_ = position * sizeof(ArgumentData);
  if (read.op == Op::argument && type.kind == ArgumentKind::number && type.dtype <= DType::i64) {
    offset_ += offsetof(ArgumentData, bits);
  } else if (read.op == Op::size && type.kind == ArgumentKind::tensor) {
    offset_ += offsetof(ArgumentData, size);
  } else if (read.op == Op::shape && type.kind == ArgumentKind::tensor &&
             read.operands[0].op == Op::constant) {
    axis_ = read.operands[0].number + (read.operands[0].number < 0 ? type.rank : 0);
    if (axis_ < 0 || axis_ >= type.rank) return;
  } else {
    return;
  }
  divisor_ = divides ? static_cast<std::uint64_t>(expression_.operands[1].number) : 1;
  bias_ = expression_.op == Op::ceil_div ? divisor_ - 1 : 0;
}

}  // namespace hone::detail
