// A tape gives what `evaluate` gives.
#include <random>

#include "engine/binding/bound_expression.h"
#include "support/testing.h"

namespace hone::detail {
namespace {

using frontend::ArgumentKind;
using frontend::Expression;
using frontend::Op;

/// Two integers, a matrix, a null pointer and a raw one, with values that change.
struct Operands {
  Operands() {
    data[0].type = data[1].type = {ArgumentKind::number, DType::i64};
    data[2].type = {.kind = ArgumentKind::tensor, .dtype = DType::f32, .rank = 2, .item_size = 4};
    data[2].shape = shape.data();
    data[3].type.kind = ArgumentKind::null;
    data[4].type.kind = ArgumentKind::pointer;
  }

  std::int64_t any_number() {
    const std::array<std::int64_t, 6> edges{INT64_MIN, INT64_MAX, -1, 63, 64, std::int64_t{1} << 62};
    return random() % 12 == 0 ? edges[random() % edges.size()] : static_cast<std::int64_t>(random() % 12) - 2;
  }
  void change() {
    for (const int i : {0, 1}) data[i].bits = static_cast<std::uint64_t>(any_number());
    for (std::int64_t& size : shape) size = static_cast<std::int64_t>(random() % 9);
    data[2].size = shape[0] * shape[1];
    data[2].bits = data[4].bits = 4 * (random() % 8);
  }

  Expression number(std::int64_t value) const { return {.number = value, .origin = origin}; }
  Expression read(Op op, std::int64_t position, std::vector<Expression> operands = {}) const {
    return {op, position, std::move(operands), "x", {}, origin};
  }
  static Expression apply(Op op, std::vector<Expression> operands) {
    return frontend::make_operation(op, std::move(operands));
  }

  /// One in a few cannot be read of its argument.
  Expression any_read() {
    const auto op = static_cast<Op>(static_cast<int>(Op::argument) + static_cast<int>(random() % 9));
    const bool is_wild = random() % 8 == 0, is_number = op <= Op::bits;
    const auto position = static_cast<std::int64_t>(is_wild ? random() % 5 : is_number ? random() % 2 : 2);
    if (op == Op::apart) return read(op, position, {number(3)});
    if (op == Op::aligned) return read(op, position, {number(is_wild ? any_number() : 8)});
    if (op != Op::shape && op != Op::stride) return read(op, position);
    return read(op, position, {number(is_wild ? any_number() : static_cast<std::int64_t>(random() % 4) - 2)});
  }

  /// As with `let`, each reads earlier ones.
  std::vector<Expression> any_lets() {
    std::vector<Expression> lets;
    for (int i = 0; i < 4; ++i) lets.insert(lets.end(), {any_read(), number(any_number())});
    for (int i = 0; i < 24; ++i) {
      const int first = static_cast<int>(Op::choose), count = static_cast<int>(Op::ceil_div) + 1 - first;
      const auto op = static_cast<Op>(first + static_cast<int>(random() % count));
      std::vector<Expression> operands(op == Op::choose                             ? 3
                                       : op >= Op::logical_not && op < Op::multiply ? 1
                                                                                    : 2);
      for (Expression& operand : operands) operand = lets[random() % lets.size()];
      lets.push_back(apply(op, std::move(operands)));
    }
    return lets;
  }

  std::vector<BoundExpression> bind(const std::vector<Expression>& expressions) const {
    std::vector<BoundExpression> bound;
    bound.reserve(expressions.size());
    for (const Expression& expression : expressions) bound.emplace_back(expression, data);
    return bound;
  }

  std::mt19937_64 random;
  std::array<std::int64_t, 2> shape{};
  std::array<ArgumentData, 5> data{};
  const frontend::Inputs inputs{data.data()};
  const std::shared_ptr<const frontend::Origin> origin = std::make_shared<frontend::Origin>();
};

std::string value_or_error(const std::function<std::int64_t()>& compute) {
  try {
    return std::to_string(compute());
  } catch (const ArgumentError& error) {
    return error.what();
  }
}

TEST_SUITE_BEGIN("tape");

TEST_CASE_FIXTURE(Operands,
                  "random expressions have the same values and errors, alone and on a shared tape") {
  int given = 0, left = 0, errors = 0;
  for (int round = 0; round < 400; ++round) {
    const std::vector<BoundExpression> bound = bind(any_lets());
    const std::shared_ptr<const Tape> tape = tape_of(bound, data);
    for (int launch = 0; tape && launch < 4; ++launch) {
      change();
      Tape::Reader reader(*tape, inputs), spy(*tape, inputs);
      for (const BoundExpression& each : bound) {
        const std::string expected = value_or_error([&] { return evaluate(each.expression(), inputs); });
        REQUIRE(value_or_error([&] { return each(inputs, reader); }) == expected);
        REQUIRE(value_or_error([&] { return each(inputs); }) == expected);
        ++(spy.next() ? given : left);
        errors += expected.ends_with('\'') ? 1 : 0;
      }
    }
  }
  CHECK(given > 10'000);
  CHECK(errors > 1'000);
  CHECK(left > errors);
}

TEST_CASE_FIXTURE(Operands, "a division by zero on the side of a choice that is not taken is no error") {
  Expression quotient = apply(Op::divide, {read(Op::argument, 0), read(Op::argument, 1)});
  for (int i = 0; i < 3; ++i) quotient = apply(Op::add, {quotient, quotient});
  const auto bound = bind({apply(Op::choose, {read(Op::argument, 1), quotient, number(-1)})});
  const std::shared_ptr<const Tape> tape = tape_of(bound, data);
  REQUIRE(tape != nullptr);
  data[0].bits = 12;
  CHECK(Tape::Reader(*tape, inputs).next() == std::nullopt);
  CHECK(bound[0](inputs) == -1);
  data[1].bits = 4;
  CHECK(Tape::Reader(*tape, inputs).next() == 24);
  CHECK(bound[0](inputs) == 24);
}

TEST_CASE_FIXTURE(Operands,
                  "an expression that would overfill a tape is left off it, and the next ones are not") {
  const auto sum_to = [&](int last) {
    Expression sum = read(Op::argument, 0);
    for (int i = 1; i <= last; ++i) sum = apply(Op::add, {sum, number(i)});
    return sum;
  };
  const auto bound = bind({sum_to(10), sum_to(300), apply(Op::multiply, {sum_to(20), number(200)})});
  const std::shared_ptr<const Tape> tape = tape_of(bound, data);
  REQUIRE(tape != nullptr);
  data[0].bits = 1;
  Tape::Reader reader(*tape, inputs);
  CHECK(reader.next() == 56);
  CHECK(reader.next() == std::nullopt);
  CHECK(reader.next() == 211 * 200);
  CHECK(bound[1](inputs) == 45'151);
}

TEST_SUITE_END();

}  // namespace
}  // namespace hone::detail
