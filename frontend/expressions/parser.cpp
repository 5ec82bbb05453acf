#include "frontend/expressions/parser.h"

#include <algorithm>

#include "frontend/expressions/builder.h"

namespace hone::frontend {
namespace {

/// Both bound the recursion of all that walks an expression.
constexpr int max_depth = 64;
constexpr std::size_t max_tokens = 1024;

struct BinaryOperator {
  std::string_view text;
  int precedence;
  Op op;
};

constexpr BinaryOperator binary_operators[] = {
    {"*", 10, Op::multiply},    {"/", 10, Op::divide},     {"%", 10, Op::remainder},     {"+", 9, Op::add},
    {"-", 9, Op::subtract},     {"<<", 8, Op::shift_left}, {">>", 8, Op::shift_right},   {"<", 7, Op::less},
    {"<=", 7, Op::less_equal},  {">", 7, Op::greater},     {">=", 7, Op::greater_equal}, {"==", 6, Op::equal},
    {"!=", 6, Op::not_equal},   {"&", 5, Op::bit_and},     {"^", 4, Op::bit_xor},        {"|", 3, Op::bit_or},
    {"&&", 2, Op::logical_and}, {"||", 1, Op::logical_or}};

class Parser {
 public:
  Parser(Tokens tokens, std::shared_ptr<const Origin> origin, int depth)
      : tokens_(tokens), origin_(std::move(origin)), depth_(depth) {}

  std::vector<Expression> whole_list() {
    std::vector<Expression> expressions = list();
    if (at_ < tokens_.size()) unexpected("an operator or a comma");
    return expressions;
  }

 private:
  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail(origin_->location, "expected {} {} in '{}'", wanted,
         at_ < tokens_.size() ? fmt::format("before '{}'", tokens_[at_].text) : "at the end", origin_->text);
  }
  bool is(std::string_view text) const { return at_ < tokens_.size() && tokens_[at_] == text; }
  bool accept(std::string_view text) { return is(text) && ++at_ > 0; }
  void expect(std::string_view text) {
    if (!accept(text)) unexpected(fmt::format("'{}'", text));
  }
  std::string identifier() {
    if (at_ >= tokens_.size() || !tokens_[at_].is_identifier()) unexpected("a name");
    return tokens_[at_++].text;
  }
  Expression leaf(Op op, std::string name, std::vector<Expression> operands = {}) const {
    return {.op = op, .operands = std::move(operands), .name = std::move(name), .origin = origin_};
  }

  std::vector<Expression> list() {
    std::vector<Expression> expressions{conditional()};
    while (accept(",")) expressions.push_back(conditional());
    return expressions;
  }

  Expression conditional() {
    if (++depth_ > max_depth) fail(origin_->location, "an expression nests at most {} deep", max_depth);
    Expression result = binary(1);
    if (accept("?")) {
      Expression if_true = conditional();
      expect(":");
      result = make_operation(Op::choose, {std::move(result), std::move(if_true), conditional()});
    }
    --depth_;
    return result;
  }

  Expression binary(int lowest_precedence) {
    Expression left = unary();
    while (at_ < tokens_.size()) {
      std::string text = tokens_[at_].text;
      const bool joined = text == ">" && at_ + 1 < tokens_.size() && !tokens_[at_ + 1].spaced &&
                          (tokens_[at_ + 1] == ">" || tokens_[at_ + 1] == "=");
      if (joined) text += tokens_[at_ + 1].text;
      const auto* found = std::ranges::find(binary_operators, text, &BinaryOperator::text);
      if (found == std::end(binary_operators) || found->precedence < lowest_precedence) break;
      at_ += joined ? 2 : 1;
      std::vector<Expression> operands;
      operands.push_back(std::move(left));
      operands.push_back(binary(found->precedence + 1));
      left = make_operation(found->op, std::move(operands));
    }
    return left;
  }

  Expression unary() {
    std::vector<Op> prefixes;
    while (is("+") || is("-") || is("!") || is("~")) {
      if (!is("+")) prefixes.push_back(is("-") ? Op::negate : is("!") ? Op::logical_not : Op::complement);
      ++at_;
    }
    Expression result = primary();
    while (is("[") || is("."))
      result = accept("[") ? element_of(std::move(result), subscript()) : member_of(result);
    for (const Op op : prefixes | std::views::reverse) result = make_operation(op, {std::move(result)});
    return result;
  }

  Expression subscript() {
    Expression index = conditional();
    expect("]");
    return index;
  }

  /// Takes the tokens between the bracket that comes next and its partner.
  Tokens bracketed() {
    const std::size_t close = find_closing(tokens_, at_);
    if (close == tokens_.size())
      fail(origin_->location, "'{}' is not closed in '{}'", tokens_[at_].text, origin_->text);
    const Tokens inside = tokens_.subspan(at_ + 1, close - at_ - 1);
    at_ = close + 1;
    return inside;
  }

  Expression primary() {
    if (accept("(")) {
      Expression inner = conditional();
      expect(")");
      return inner;
    }
    const std::size_t start = at_;
    if (is("[")) {
      bracketed();
    } else if (at_ == tokens_.size() || tokens_[at_].kind == Token::Kind::punctuation) {
      unexpected("a value");
    } else if (tokens_[at_].is_identifier() && !is("true") && !is("false") && !is("null")) {
      return named();
    } else {
      ++at_;
    }
    return make_constant(parse_literal(tokens_.subspan(start, at_ - start), origin_->location), origin_);
  }

  Expression named() {
    std::string name = identifier();
    while (accept("::")) name += "::" + identifier();
    if (is("(")) return call(name);
    return leaf(Op::name, name);
  }

  /// A struct may have a field named `size`, `shape` or `stride`. That shows when names are resolved.
  Expression member_of(const Expression& whole) {
    const std::string name = path_of(whole);
    if (name.empty()) unexpected("an operator");
    expect(".");
    const std::string member = identifier();
    if (member == "size") return leaf(Op::size, name);
    if ((member == "shape" || member == "stride") && accept("["))
      return leaf(member == "shape" ? Op::shape : Op::stride, name, {subscript()});
    return leaf(Op::name, name + "." + member);
  }

  Expression call(const std::string& function) {
    const Tokens inside = bracketed();
    if (function == "sizeof") return leaf(Op::size_of, spell(inside));
    if (function == "type") return type(inside);
    std::vector<Expression> operands = Parser(inside, origin_, depth_).whole_list();
    const auto need = [&](bool satisfied, std::string_view form) {
      if (!satisfied) fail(origin_->location, "write {}({}) in '{}'", function, form, origin_->text);
    };
    if (function == "min" || function == "max") {
      need(operands.size() >= 2, "a, b, ...");
      Expression result = std::move(operands[0]);
      for (Expression& operand : std::span(operands).subspan(1)) {
        result =
            make_operation(function == "min" ? Op::min : Op::max, {std::move(result), std::move(operand)});
      }
      return result;
    }
    if (function == "list") return leaf(Op::list, "", std::move(operands));
    if (function == "aligned") {
      need(operands.size() == 2 && !path_of(operands[0]).empty(), "pointer, bytes");
      return leaf(Op::aligned, path_of(operands[0]), {std::move(operands[1])});
    }
    if (function == "contiguous") {
      need(operands.size() == 1 && !path_of(operands[0]).empty(), "tensor");
      return leaf(Op::contiguous, path_of(operands[0]));
    }
    if (function == "ceil_div") {
      need(operands.size() == 2, "a, b");
      return make_operation(Op::ceil_div, std::move(operands));
    }
    if (function == "next_pow2") {
      need(operands.size() == 1, "a");
      return make_operation(Op::next_pow2, std::move(operands));
    }
    if (function == "stages") {
      need(operands.size() == 1, "loop");
      return stages_of(operands[0]);
    }
    fail(origin_->location,
         "'{}' is not a function; there are min, max, ceil_div, next_pow2, stages, sizeof, aligned, "
         "contiguous and type",
         function);
  }

  /// `type(Degree<{n}>)`: text, with expressions in braces.
  Expression type(Tokens inside) const {
    if (inside.empty()) fail(origin_->location, "type() is empty in '{}'", origin_->text);
    std::vector<Expression> parts;
    for (std::size_t i = 0; i < inside.size(); ++i) {
      const bool hole = inside[i] == "{";
      const std::string text = (i > 0 && inside[i].spaced ? " " : "") + (hole ? "" : inside[i].text);
      parts.push_back(make_constant({text, Literal::Style::name}, origin_));
      if (!hole) continue;
      Parser parser(inside.subspan(i + 1), origin_, depth_);
      parts.push_back(parser.conditional());
      parser.expect("}");
      i += parser.at_;
    }
    return leaf(Op::type, "", std::move(parts));
  }

  Tokens tokens_;
  std::shared_ptr<const Origin> origin_;
  int depth_;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Expression> parse_expressions(Tokens tokens, const std::shared_ptr<const Origin>& origin) {
  if (tokens.size() > max_tokens) fail(origin->location, "an expression has at most {} tokens", max_tokens);
  return Parser(tokens, origin, 0).whole_list();
}

}  // namespace hone::frontend
