// The expressions of directives.
//
// One tree serves from parsing to launching. `substitute` replaces names as they become known and
// folds what is then constant; what is left reads only the launch's arguments, and is evaluated at
// each launch.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/expressions/layout.h"
#include "frontend/expressions/literal.h"
#include "frontend/expressions/operation.h"

namespace hone::frontend {

/// The directive that an expression came from.
struct Origin {
  Location location;
  std::string text;
};

struct Expression;

/// They never change, and copies share them. So a `let` is stored once, however often it is written out.
class Operands {
 public:
  Operands() = default;
  Operands(std::vector<Expression> items);  // NOLINT(google-explicit-constructor)
  Operands(std::initializer_list<Expression> items);

  const Expression* begin() const { return first_.get(); }
  const Expression* end() const;
  const Expression& operator[](std::size_t index) const;
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_shared() const { return first_.use_count() > 1; }

 private:
  std::shared_ptr<const Expression> first_;
  std::size_t size_ = 0;
};

struct Expression {
  Op op = Op::constant;
  std::int64_t number = 0;
  Operands operands;
  std::string name;
  /// Of `Op::constant`, only its `own_type` is set.
  Literal literal;
  std::shared_ptr<const Origin> origin;

  bool is_constant() const { return op == Op::constant || op == Op::literal; }
  /// Whether `test` holds for it or anything within it.
  bool any(const std::function<bool(const Expression&)>& test) const;
  /// Of a constant.
  Literal value() const { return op == Op::constant ? Literal{number, {}, literal.own_type} : literal; }
};

inline const Expression* Operands::end() const { return begin() + size_; }
inline const Expression& Operands::operator[](std::size_t index) const { return begin()[index]; }

bool reads_occupancy(const Expression& expression);
/// What an unresolved expression is if read as the path of a field, such as `p.shape[1]`; empty if it can be
/// none.
std::string path_of(const Expression& expression);
/// Whether a tensor is row-major, without gaps.
bool is_contiguous(const ArgumentData& tensor);

/// Integers and bools become `Op::constant`.
Expression make_constant(const Literal& literal, std::shared_ptr<const Origin> origin = {});
/// Takes its origin from the first operand.
Expression make_operation(Op op, std::vector<Expression> operands);

/// Is shown each node that reads a name or an argument, its operands already substituted. Gives what
/// stands for it, if anything does.
using Resolver = std::function<std::optional<Expression>(const Expression&)>;

/// Arithmetic that fails is left in place, to fail only if it is evaluated. A part that occurs several times
/// is substituted once.
Expression substitute(const Expression& expression, const Resolver& resolve);

/// What an expression reads at a launch.
struct Inputs {
  const ArgumentData* arguments = nullptr;
  /// What the caller gave; or the occupancy, for an expression that reads it. None reads both.
  const std::int64_t* geometry = nullptr;
};

std::int64_t evaluate_operation(const Expression& expression, Inputs inputs);

/// Allocates nothing. Throws ArgumentError for overflow, division by zero, or an argument that lacks
/// what is read of it.
inline std::int64_t evaluate(const Expression& expression, Inputs inputs) {
  if (expression.op == Op::constant) return expression.number;
  if (expression.op == Op::argument) {
    const ArgumentData& argument = inputs.arguments[expression.number];
    if (argument.type.kind == ArgumentKind::number && argument.type.dtype <= DType::i64) {
      return static_cast<std::int64_t>(argument.bits);
    }
  }
  return evaluate_operation(expression, inputs);
}

/// Whether `evaluate` gives `read`, which `reads_argument`, a value for every argument of that type.
bool can_always_read(const Expression& read, const ArgumentData::Type& type);

/// The same as `evaluate` for an expression whose value need not be an integer. An integer that is only
/// passed on keeps its `own_type`. One that is computed from such integers is at least as wide as they are.
Literal evaluate_literal(const Expression& expression, Inputs inputs);

/// Appends integer expressions whose values decide the value of `expression`.
void collect_integer_parts(const Expression& expression, std::vector<Expression>& parts);

}  // namespace hone::frontend
