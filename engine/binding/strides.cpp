#include "engine/binding/strides.h"

#include <algorithm>

namespace hone::detail {
namespace {

using frontend::Expression;
using frontend::make_operation;
using frontend::Op;

bool takes_any_strides(const frontend::Definition& definition, std::size_t position) {
  const std::size_t parameter = definition.passed[position];
  const frontend::ParameterRules& rules = definition.rules[parameter];
  const auto asks = [&](const Expression& node) {
    return node.op == Op::contiguous && std::cmp_equal(node.number, position);
  };
  // The kernel never gets a `param`.
  return rules.is_strided || rules.sees_strides || rules.tensor_map ||
         parameter >= definition.kernel_parameters ||
         std::ranges::any_of(definition.expressions(),
                             [&](const Expression* expression) { return expression->any(asks); });
}

/// The `i` of each `x.stride[i]` that the options and the device leave in the directives.
std::vector<Expression> axes_read(const frontend::Scope& scope, std::size_t position) {
  std::vector<Expression> axes;
  for (const Expression* expression : scope.definition->expressions()) {
    scope.bind(*expression).any([&](const Expression& node) {
      if (node.op != Op::stride || !std::cmp_equal(node.number, position)) return false;
      axes.emplace_back(node.operands[0]).origin = node.origin;
      return false;
    });
  }
  return axes;
}

std::string describe_layout(const ArgumentData& tensor) {
  const std::size_t rank = tensor.type.rank;
  return fmt::format("has the shape [{}] and the strides [{}]",
                     fmt::join(std::span(tensor.shape, rank), ", "),
                     fmt::join(std::span(tensor.strides, rank), ", "));
}

constexpr std::string_view copy_it =
    "Pass a row-major copy, as .contiguous() and numpy.ascontiguousarray make";

bool points_into(const ArgumentData& argument, const Footprint& memory) {
  const auto is_within = [&](std::uint64_t address) {
    return address >= memory.begin && address < memory.end;
  };
  if (argument.type.kind == ArgumentKind::pointer) return is_within(argument.bits);
  return argument.type.kind == ArgumentKind::object && frontend::any_word_of(argument, is_within);
}

}  // namespace

std::vector<Limit> stride_limits(const frontend::Scope& scope, std::span<const ArgumentData> arguments) {
  const frontend::Definition& definition = *scope.definition;
  std::vector<Limit> limits;
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const ArgumentData& tensor = arguments[position];
    const unsigned loose = tensor.footprint.loose_axes();
    if (loose == 0 || takes_any_strides(definition, position)) continue;
    const std::string& name = definition.declaration.parameters[definition.passed[position]].name;
    const std::vector<Expression> read = axes_read(scope, position);
    for (int axis = tensor.type.rank; axis-- > 0;) {
      if ((loose >> axis & 1) == 0) continue;
      std::optional<Expression> is_read;
      bool is_surely_read = false;
      for (const Expression& index : read) {
        for (const int number : {axis, axis - tensor.type.rank}) {
          if (index.is_constant()) {
            is_surely_read |= index.op == Op::constant && index.number == number;
            continue;
          }
          Expression test = make_operation(Op::equal, {index, {.number = number}});
          is_read = is_read ? make_operation(Op::logical_or, {*is_read, std::move(test)}) : std::move(test);
        }
      }
      if (is_surely_read) continue;
      const std::string remedies = fmt::format(
          "{0}. If the kernel can follow strides, supply that one with 'arg NAME = {1}.stride[{2}]', or say "
          "'strided {1}' if it learns them otherwise",
          copy_it, name, axis);
      if (!is_read) {
        frontend::refuse_argument(
            definition, definition.passed[position],
            fmt::format("{}, so it is not contiguous, and nothing tells the {} the stride of "
                        "dimension {}. {}",
                        describe_layout(tensor), definition.host.is_op ? "body" : "kernel", axis, remedies));
      }
      limits.push_back({std::move(*is_read),
                        fmt::format("to read the stride of dimension {}, in which '{}' is not contiguous. {}",
                                    axis, name, remedies)});
    }
  }
  return limits;
}

void check_bare_addresses(const frontend::Definition& op, std::span<const ArgumentData> of_op,
                          const frontend::Definition& kernel, std::span<const ArgumentData> handed) {
  for (std::size_t position = 0; position < of_op.size(); ++position) {
    const ArgumentData& tensor = of_op[position];
    if (tensor.footprint.loose_axes() == 0 || !op.rules[position].sees_strides ||
        op.rules[position].is_strided)
      continue;
    for (std::size_t i = 0; i < handed.size(); ++i) {
      if (kernel.rules[kernel.passed[i]].is_strided || !points_into(handed[i], tensor.footprint)) continue;
      frontend::refuse_argument(
          op, position,
          fmt::format(
              "{}, so it is not contiguous, and the body gives {} only its address, in '{}'. {}; or have "
              "the body pass the tensor; or say 'strided {}' if it passes the strides too",
              describe_layout(tensor), kernel.declaration.name,
              kernel.declaration.parameters[kernel.passed[i]].name, copy_it,
              op.declaration.parameters[position].name));
    }
  }
}

}  // namespace hone::detail
