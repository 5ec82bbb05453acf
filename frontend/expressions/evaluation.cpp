// Integer arithmetic for expressions. This runs at every launch.
#include <algorithm>
#include <bit>

#include "frontend/expressions/expression.h"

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

/// All but arithmetic on two operands.
[[gnu::noinline]] std::int64_t evaluate_other(const Expression& expression, Inputs inputs) {
  const auto operand = [&](std::size_t i) { return evaluate(expression.operands[i], inputs); };
  switch (expression.op) {
    case Op::occupancy: return *inputs.geometry;
    case Op::choose: return operand(operand(0) != 0 ? 1 : 2);
    case Op::logical_and: return operand(0) != 0 && operand(1) != 0 ? 1 : 0;
    case Op::logical_or: return operand(0) != 0 || operand(1) != 0 ? 1 : 0;
    case Op::logical_not: return operand(0) == 0 ? 1 : 0;
    case Op::complement: return ~operand(0);
    case Op::negate: {
      const std::int64_t value = operand(0);
      if (value == INT64_MIN) refuse(expression, "integer overflow");
      return -value;
    }
    case Op::next_pow2: {
      const std::int64_t value = operand(0);
      if (value > INT64_MAX / 2 + 1) refuse(expression, "integer overflow");
      return value <= 1 ? 1 : static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
    }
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
  if (expression.op < Op::multiply) {
    if (expression.op == Op::size && inputs.arguments[expression.number].type.kind == ArgumentKind::tensor) {
      return inputs.arguments[expression.number].size;
    }
    if (expression.op == Op::given_geometry) return inputs.geometry[expression.number];
    return evaluate_other(expression, inputs);
  }
  const std::int64_t left = evaluate(expression.operands[0], inputs);
  const std::int64_t right = evaluate(expression.operands[1], inputs);
  const auto check_division = [&] {
    if (right > 0) return;
    if (right == 0) refuse(expression, "division by zero");
    if (right == -1 && left == INT64_MIN) refuse(expression, "integer overflow");
  };
  const auto check_shift = [&] {
    if (right < 0 || right > 63) refuse(expression, "a shift by {1} bits", right);
  };
  std::int64_t result = 0;
  switch (expression.op) {
    case Op::multiply:
      if (!__builtin_mul_overflow(left, right, &result)) return result;
      break;
    case Op::add:
      if (!__builtin_add_overflow(left, right, &result)) return result;
      break;
    case Op::subtract:
      if (!__builtin_sub_overflow(left, right, &result)) return result;
      break;
    case Op::shift_left:
      check_shift();
      result = left << right;
      if (result >> right == left) return result;
      break;
    case Op::shift_right: check_shift(); return left >> right;
    case Op::divide: check_division(); return left / right;
    case Op::remainder: check_division(); return left % right;
    case Op::ceil_div:
      check_division();
      return left / right + ((right > 0 ? left % right > 0 : left % right < 0) ? 1 : 0);
    case Op::less: return left < right ? 1 : 0;
    case Op::less_equal: return left <= right ? 1 : 0;
    case Op::greater: return left > right ? 1 : 0;
    case Op::greater_equal: return left >= right ? 1 : 0;
    case Op::equal: return left == right ? 1 : 0;
    case Op::not_equal: return left != right ? 1 : 0;
    case Op::bit_and: return left & right;
    case Op::bit_xor: return left ^ right;
    case Op::bit_or: return left | right;
    case Op::min: return std::min(left, right);
    case Op::max: return std::max(left, right);
    default: __builtin_unreachable();
  }
  refuse(expression, "integer overflow");
}

bool is_contiguous(const ArgumentData& tensor) { return tensor.footprint.loose_axes() == 0; }

}  // namespace hone::frontend
