// The value of an expression. This runs at every launch.
#include "frontend/expressions/arithmetic.h"
#include "frontend/expressions/expression.h"
#include "frontend/expressions/overlap.h"

namespace hone::frontend {
namespace {

/// `problem` may name the expression's subject as {0} and `number` as {1}.
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Expression& expression, const char* problem,
                                                   std::int64_t number = 0) {
  const std::string subject = expression.op == Op::literal ? to_cpp(expression.literal) : expression.name;
  fail<ArgumentError>(expression.origin->location, "{} in '{}'",
                      fmt::format(fmt::runtime(problem), subject, number), expression.origin->text);
}

/// Array libraries give a dimension of one element any stride. A kernel may take the dimension before it to
/// be packed against it, so where that can be made true, it is.
std::int64_t stride_to_read(const ArgumentData& tensor, std::size_t axis) {
  std::size_t counted = axis;
  while (counted > 0 && shape_of(tensor, counted) == 1) --counted;
  const bool stands_in = shape_of(tensor, counted) > 1 && (tensor.footprint.loose_axes() >> counted & 1) == 0;
  return stride_of(tensor, stands_in ? counted : axis);
}

[[gnu::noinline]] std::int64_t read_argument(const Expression& expression, Inputs inputs) {
  const ArgumentData& argument = inputs.arguments[expression.number];
  const ArgumentKind kind = argument.type.kind;
  if (expression.op == Op::argument || expression.op == Op::bits) {
    if (kind != ArgumentKind::number || is_floating(argument.type.dtype)) {
      refuse(expression, "argument '{0}' must be an integer");
    }
    if (expression.op == Op::argument && argument.type.dtype == DType::u64) {
      refuse(expression, "argument '{0}' is 2^63 or more, which overflows");
    }
    return static_cast<std::int64_t>(argument.bits);
  }
  if (kind < ArgumentKind::null) refuse(expression, "argument '{0}' must be a tensor or a pointer");
  switch (expression.op) {
    case Op::item_size: return argument.type.item_size;
    case Op::contiguous: return kind != ArgumentKind::tensor || is_contiguous(argument) ? 1 : 0;
    case Op::aligned: {
      const std::int64_t bytes = evaluate(expression.operands[0], inputs);
      if (bytes <= 0) refuse(expression, "'{0}' cannot be aligned to {1} bytes", bytes);
      return argument.bits % static_cast<std::uint64_t>(bytes) == 0 ? 1 : 0;
    }
    case Op::apart: {
      const ArgumentData& other = inputs.arguments[expression.operands[0].number];
      return (&other == &argument ? may_overlap_itself(argument) : may_share_memory(argument, other)) ? 0 : 1;
    }
    default: break;
  }
  if (kind == ArgumentKind::null) return 0;
  if (kind == ArgumentKind::pointer) {
    refuse(expression,
           "argument '{0}' is a raw pointer of unknown size (pass a tensor, or add 'extent {0} = ...')");
  }
  if (expression.op == Op::size) return argument.size;
  const std::int64_t rank = argument.type.rank;
  std::int64_t axis = evaluate(expression.operands[0], inputs);
  if (axis < -rank || axis >= rank) refuse(expression, "argument '{0}' has only {1} dimensions", rank);
  if (axis < 0) axis += rank;
  return (expression.op == Op::shape ? shape_of : stride_to_read)(argument, static_cast<std::size_t>(axis));
}

/// All but arithmetic that reads each of its operands.
[[gnu::noinline]] std::int64_t evaluate_other(const Expression& expression, Inputs inputs) {
  const auto operand = [&](std::size_t i) { return evaluate(expression.operands[i], inputs); };
  switch (expression.op) {
    case Op::occupancy: return *inputs.geometry;
    case Op::choose: return operand(operand(0) != 0 ? 1 : 2);
    case Op::logical_and: return operand(0) != 0 && operand(1) != 0 ? 1 : 0;
    case Op::logical_or: return operand(0) != 0 || operand(1) != 0 ? 1 : 0;
    case Op::element: {
      const Expression& list = expression.operands[0];
      if (list.literal.value.kind() != Value::Kind::list) refuse(expression, "only a list can be indexed");
      const Value::List& items = list.literal.value.as_list();
      const std::int64_t index = operand(1);
      if (index >= std::ssize(items) && expression.operands.size() > 2) return operand(2);
      if (index < 0 || index >= std::ssize(items)) refuse(list, "{0} has no element {1}", index);
      const Value& item = items[static_cast<std::size_t>(index)];
      if (item.kind() == Value::Kind::boolean) return item.as_bool() ? 1 : 0;
      if (item.kind() != Value::Kind::integer) refuse(list, "element {1} of {0} is not an integer", index);
      return item.as_int();
    }
    case Op::literal: refuse(expression, "{0} is not an integer below 2^63");
    case Op::list: refuse(expression, "a list is not an integer");
    case Op::type: refuse(expression, "a type is not an integer");
    case Op::name:
    case Op::size_of: refuse(expression, "'{0}' has no value");
    default: return read_argument(expression, inputs);
  }
}

}  // namespace

std::int64_t evaluate_operation(const Expression& expression, Inputs inputs) {
  const Op op = expression.op;
  if (op < Op::logical_not) {
    if (op == Op::size && inputs.arguments[expression.number].type.kind == ArgumentKind::tensor) {
      return inputs.arguments[expression.number].size;
    }
    if (op == Op::shape && expression.operands[0].op == Op::constant) {
      const ArgumentData& argument = inputs.arguments[expression.number];
      const auto axis = static_cast<std::size_t>(expression.operands[0].number);
      if (argument.type.kind == ArgumentKind::tensor && axis < argument.type.rank)
        return shape_of(argument, axis);
    }
    if (op == Op::given_geometry) return inputs.geometry[expression.number];
    return evaluate_other(expression, inputs);
  }
  const std::int64_t left = evaluate(expression.operands[0], inputs);
  const std::int64_t right = op < Op::multiply ? 0 : evaluate(expression.operands[1], inputs);
  if (std::int64_t result = 0; compute(op, left, right, result)) [[likely]]
    return result;
  if ((op == Op::shift_left || op == Op::shift_right) && (right < 0 || right > 63))
    refuse(expression, "a shift by {1} bits", right);
  const bool divides = op == Op::divide || op == Op::remainder || op == Op::ceil_div;
  refuse(expression, divides && right == 0 ? "division by zero" : "integer overflow");
}

bool can_always_read(const Expression& read, const ArgumentData::Type& type) {
  const bool is_tensor = type.kind == ArgumentKind::tensor, is_null = type.kind == ArgumentKind::null;
  if (!std::ranges::all_of(read.operands, [](const Expression& each) { return each.op == Op::constant; }))
    return false;
  switch (read.op) {
    case Op::argument: return type.kind == ArgumentKind::number && type.dtype <= DType::i64;
    case Op::bits: return type.kind == ArgumentKind::number && !is_floating(type.dtype);
    case Op::size: return is_tensor || is_null;
    case Op::shape:
    case Op::stride:
      return is_null ||
             (is_tensor && read.operands[0].number >= -type.rank && read.operands[0].number < type.rank);
    case Op::aligned: return type.kind >= ArgumentKind::null && read.operands[0].number > 0;
    default: return type.kind >= ArgumentKind::null;
  }
}

bool is_contiguous(const ArgumentData& tensor) { return tensor.footprint.loose_axes() == 0; }

}  // namespace hone::frontend
