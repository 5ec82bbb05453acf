// Expressions that hone writes itself. Their names are unresolved, like those of a directive.
#pragma once

#include "frontend/expressions/expression.h"

namespace hone::frontend {

/// `field[index]` as a kernel reads it: past the end of a typed list, the field's neutral value.
Expression element_of(Expression field, Expression index);

/// `stages(loop)`.
Expression stages_of(const Expression& loop);

class Builder {
 public:
  explicit Builder(std::shared_ptr<const Origin> origin) : origin_(std::move(origin)) {}

  Expression value(Value value) const { return make_constant({std::move(value)}, origin_); }
  Expression name(std::string text) const {
    return {.op = Op::name, .name = std::move(text), .origin = origin_};
  }
  Expression item(const char* field, int index) const { return element_of(name(field), value(index)); }
  Expression apply(Op op, std::vector<Expression> operands) const {
    return {.op = op, .operands = std::move(operands), .origin = origin_};
  }
  Expression is(Expression left, Value right) const {
    return apply(Op::equal, {std::move(left), value(std::move(right))});
  }
  Expression choose(Expression test, Expression yes, Expression no) const {
    return apply(Op::choose, {std::move(test), std::move(yes), std::move(no)});
  }
  Expression product(const std::vector<Expression>& factors) const {
    Expression result = factors[0];
    for (std::size_t i = 1; i < factors.size(); ++i) result = apply(Op::multiply, {result, factors[i]});
    return result;
  }
  Expression on_hopper(Expression test) const {
    return apply(Op::logical_and,
                 {apply(Op::greater_equal, {name("device.cc"), value(90)}), std::move(test)});
  }

 private:
  std::shared_ptr<const Origin> origin_;
};

}  // namespace hone::frontend
