// Substitution and folding.
#include "frontend/expressions/expression.h"

#include <algorithm>
#include <map>

namespace hone::frontend {
namespace {

bool is_integer_valued(const Expression& expression) {
  if (expression.op == Op::choose) {
    return is_integer_valued(expression.operands[1]) && is_integer_valued(expression.operands[2]);
  }
  return expression.op != Op::literal && expression.op != Op::type && expression.op != Op::list &&
         expression.op != Op::element;
}

/// `u32`, `i64`, `u64` or `opaque`. An unsigned type is kept only if all that have a type have that one.
DType own_type_of(const Expression& expression, Inputs inputs) {
  const Op op = expression.op;
  if (op == Op::constant) return expression.literal.own_type;
  if (op == Op::argument) {
    const DType type = inputs.arguments[expression.number].own_type();
    return type == DType::i64 || type >= DType::u32 ? type : DType::opaque;
  }
  const bool is_truth =
      (op >= Op::logical_and && op <= Op::logical_not) || (op >= Op::less && op <= Op::not_equal);
  if (op < Op::choose || is_truth) return DType::opaque;
  DType result = DType::opaque;
  for (const Expression& operand : std::span(expression.operands).subspan(op == Op::choose ? 1 : 0)) {
    const DType type = own_type_of(operand, inputs);
    if (type != DType::opaque) result = result == DType::opaque || result == type ? type : DType::i64;
  }
  return result;
}

Literal integer_literal(const Expression& expression, Inputs inputs) {
  const std::int64_t value = evaluate(expression, inputs);
  const DType type = own_type_of(expression, inputs);
  const bool fits =
      type == DType::opaque || (value >= range_of(type).first && value <= range_of(type).second);
  return {value, {}, fits ? type : DType::i64};
}

/// Folds an operation on constants that are not all integers.
std::optional<Literal> fold_values(const Expression& expression) {
  const Operands& operands = expression.operands;
  switch (expression.op) {
    case Op::equal:
    case Op::not_equal:
      return Literal{(operands[0].value().value == operands[1].value().value) ==
                     (expression.op == Op::equal)};
    case Op::type: {
      std::string text;
      for (const Expression& part : operands) {
        // A template's argument may be `auto`; any other number may be a part of a name.
        const std::size_t last = text.find_last_not_of(' ');
        const bool is_argument = last != std::string::npos && (text[last] == '<' || text[last] == ',');
        text += is_argument ? to_typed_cpp(part.value()) : to_cpp(part.value());
      }
      return Literal{text, Literal::Style::name};
    }
    case Op::list: {
      Value::List items;
      Literal::Style style = Literal::Style::plain;
      for (const Expression& item : operands) {
        items.push_back(item.value().value);
        style = std::max(style, item.value().style);
      }
      return Literal{items, style};
    }
    case Op::element: {
      Literal list = operands[0].value();
      if (operands[1].op != Op::constant || operands[1].number < 0) return std::nullopt;
      const bool has_fallback = operands.size() > 2;
      if (has_fallback && list.value.kind() == Value::Kind::string) return list;
      if (list.value.kind() != Value::Kind::list) return std::nullopt;
      const auto index = static_cast<std::size_t>(operands[1].number);
      if (index < list.value.as_list().size()) return Literal{list.value.as_list()[index], list.style};
      return has_fallback ? std::optional(operands[2].value()) : std::nullopt;
    }
    case Op::negate:
      if (operands[0].literal.value.kind() != Value::Kind::floating) return std::nullopt;
      return Literal{-operands[0].literal.value.as_double(), operands[0].literal.style};
    default: return std::nullopt;
  }
}

Expression fold(Expression expression);

/// A launch computes on integers only, so lists and names that vary with the arguments are taken apart here.
Expression fold_varying(Expression expression) {
  const Operands& operands = expression.operands;
  if (expression.op == Op::element && operands[0].op == Op::list && operands[1].op == Op::constant) {
    if (const std::int64_t index = operands[1].number; index >= 0 && index < std::ssize(operands[0].operands))
      return operands[0].operands[index];
    if (operands[1].number >= 0 && operands.size() > 2) return operands[2];
  }
  const bool reads_name =
      expression.op == Op::equal || expression.op == Op::not_equal || expression.op == Op::element;
  if (!reads_name) return expression;
  const Expression* choice = std::ranges::find_if(operands, [](const Expression& operand) {
    return operand.op == Op::choose && !is_integer_valued(operand);
  });
  if (choice == operands.end()) return expression;
  const auto with = [&](const Expression& branch) {
    std::vector<Expression> changed(operands.begin(), operands.end());
    changed[choice - operands.begin()] = branch;
    Expression copy = expression;
    copy.operands = std::move(changed);
    return fold(std::move(copy));
  };
  Expression result = *choice;
  result.operands = {choice->operands[0], with(choice->operands[1]), with(choice->operands[2])};
  return result;
}

Expression fold(Expression expression) {
  if (!std::ranges::all_of(expression.operands, &Expression::is_constant))
    return fold_varying(std::move(expression));
  if (expression.op == Op::list ||
      std::ranges::count(expression.operands, Op::literal, &Expression::op) > 0) {
    const std::optional<Literal> value = fold_values(expression);
    return value ? make_constant(*value, expression.origin) : expression;
  }
  try {
    return make_constant(integer_literal(expression, {}), expression.origin);
  } catch (const ArgumentError&) {
    return expression;
  }
}

/// An expression can be thousands of levels deep, so what does not recurse is kept out of the frames that do.
class Substitution {
 public:
  explicit Substitution(const Resolver& resolve) : resolve_(resolve) {}

  Expression operator()(const Expression& expression) {
    if (expression.is_constant()) return expression;
    const bool may_recur = expression.op > Op::given_geometry && expression.operands.is_shared();
    return may_recur ? once(expression) : anew(expression);
  }

 private:
  [[gnu::noinline]] Expression once(const Expression& expression) {
    const auto [place, is_new] =
        done_.try_emplace({expression.operands.begin(), expression.op, expression.origin.get()});
    if (is_new) place->second = anew(expression);
    return place->second;
  }

  Expression anew(const Expression& expression) {
    const Op op = expression.op;
    std::vector<Expression> operands;
    operands.reserve(expression.operands.size());
    for (const Expression& operand : expression.operands) {
      operands.push_back((*this)(operand));
      // What a condition rules out is never looked at.
      if (operands.size() > 1 || operands[0].op != Op::constant) continue;
      const bool holds = operands[0].number != 0;
      if (op == Op::choose) return (*this)(expression.operands[holds ? 1 : 2]);
      if (op == (holds ? Op::logical_or : Op::logical_and))
        return {.number = holds ? 1 : 0, .origin = expression.origin};
    }
    return finish(expression, std::move(operands));
  }

  [[gnu::noinline]] Expression finish(const Expression& old, std::vector<Expression>&& operands) const {
    Expression result{.op = old.op,
                      .number = old.number,
                      .operands = std::move(operands),
                      .name = old.name,
                      .origin = old.origin};
    if (old.op > Op::given_geometry) return fold(std::move(result));
    std::optional<Expression> replacement = resolve_(result);
    return replacement ? std::move(*replacement) : std::move(result);
  }

  const Resolver& resolve_;
  std::map<std::tuple<const Expression*, Op, const Origin*>, Expression> done_;
};

}  // namespace

Operands::Operands(std::vector<Expression> items) : size_(items.size()) {
  if (items.empty()) return;
  auto owner = std::make_shared<const std::vector<Expression>>(std::move(items));
  first_ = {owner, owner->data()};
}

Operands::Operands(std::initializer_list<Expression> items) : Operands(std::vector(items)) {}

bool Expression::any(const std::function<bool(const Expression&)>& test) const {
  return test(*this) ||
         std::ranges::any_of(operands, [&](const Expression& operand) { return operand.any(test); });
}

bool reads_occupancy(const Expression& expression) {
  return expression.any([](const Expression& node) { return node.op == Op::occupancy; });
}

std::string path_of(const Expression& expression) {
  const auto with_index = [](const std::string& array, const Expression& index) {
    return array.empty() || index.op != Op::constant ? "" : fmt::format("{}[{}]", array, index.number);
  };
  switch (expression.op) {
    case Op::name: return expression.name;
    case Op::size: return expression.name + ".size";
    case Op::shape: return with_index(expression.name + ".shape", expression.operands[0]);
    case Op::stride: return with_index(expression.name + ".stride", expression.operands[0]);
    case Op::element: return with_index(path_of(expression.operands[0]), expression.operands[1]);
    default: return "";
  }
}

Expression make_constant(const Literal& literal, std::shared_ptr<const Origin> origin) {
  switch (literal.value.kind()) {
    case Value::Kind::boolean:
      return {.number = literal.value.as_bool() ? 1 : 0, .origin = std::move(origin)};
    case Value::Kind::integer:
      return {.number = literal.value.as_int(),
              .literal = {.own_type = literal.own_type},
              .origin = std::move(origin)};
    default: return {.op = Op::literal, .literal = literal, .origin = std::move(origin)};
  }
}

Expression make_operation(Op op, std::vector<Expression> operands) {
  auto origin = operands[0].origin;
  return {.op = op, .operands = std::move(operands), .origin = std::move(origin)};
}

Expression substitute(const Expression& expression, const Resolver& resolve) {
  return Substitution(resolve)(expression);
}

Literal evaluate_literal(const Expression& expression, Inputs inputs) {
  if (is_integer_valued(expression)) return integer_literal(expression, inputs);
  if (expression.op == Op::literal) return expression.literal;
  if (expression.op == Op::choose) {
    return evaluate_literal(expression.operands[evaluate(expression.operands[0], inputs) != 0 ? 1 : 2],
                            inputs);
  }
  std::vector<Expression> operands;
  for (const Expression& operand : expression.operands)
    operands.push_back(make_constant(evaluate_literal(operand, inputs), expression.origin));
  const Expression known{.op = expression.op, .operands = std::move(operands), .origin = expression.origin};
  const std::optional<Literal> value = fold_values(known);
  return value ? *value : Literal{evaluate(known, inputs)};
}

void collect_integer_parts(const Expression& expression, std::vector<Expression>& parts) {
  if (expression.is_constant()) return;
  if (is_integer_valued(expression)) {
    parts.push_back(expression);
  } else if (expression.op == Op::choose) {
    // Each branch counts only where it is taken: the other may divide by zero.
    const Expression& condition = expression.operands[0];
    parts.push_back(make_operation(Op::logical_not, {condition}));
    for (const std::size_t branch : {1, 2}) {
      const std::size_t first = parts.size();
      collect_integer_parts(expression.operands[branch], parts);
      for (Expression& part : std::span(parts).subspan(first)) {
        std::vector<Expression> operands{condition, {}, {}};
        operands[branch] = std::move(part);
        part = make_operation(Op::choose, std::move(operands));
      }
    }
  } else {
    for (const Expression& operand : expression.operands) collect_integer_parts(operand, parts);
  }
}

}  // namespace hone::frontend
