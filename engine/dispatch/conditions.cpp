#include "engine/dispatch/conditions.h"

#include <algorithm>

namespace hone::dispatch {
namespace {

using frontend::Expression;
using frontend::make_operation;
using frontend::Op;
using Kind = Condition::Kind;

std::size_t depth_of(const Expression& expression, const frontend::Definition& definition) {
  std::size_t depth = definition.tunables.size();
  const auto names_last = [&](const Expression& node) {
    return (node.op == Op::name || node.op == Op::size_of) &&
           node.name == definition.tunables[depth - 1].subject;
  };
  while (depth > 0 && !expression.any(names_last)) --depth;
  return depth;
}

/// The three numbers of `Kernel::grid` or `block`, or the one of `shared`.
std::vector<Expression> given(const frontend::Definition& definition, const char* method, std::uint32_t slot,
                              int count) {
  const auto origin = std::make_shared<frontend::Origin>(
      frontend::Origin{definition.declaration.location, fmt::format("Kernel::{}", method)});
  std::vector<Expression> numbers;
  numbers.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i)
    numbers.push_back({.op = Op::given_geometry, .number = slot + i, .origin = origin});
  return numbers;
}

std::vector<Expression> block_of_warps(const frontend::Definition& definition) {
  const auto origin =
      std::make_shared<frontend::Origin>(frontend::Origin{definition.declaration.location, "32 * num_warps"});
  return {make_operation(Op::multiply,
                         {{.op = Op::name, .name = "num_warps", .origin = origin}, {.number = 32}})};
}

}  // namespace

std::vector<Condition> list_conditions(const frontend::Scope& scope, std::span<const ArgumentData> arguments,
                                       const backend::DeviceInfo& device, unsigned overridden,
                                       bool has_num_warps) {
  const frontend::Definition& definition = *scope.definition;
  const auto has = [&](Overrides::Bit bit) { return (overridden & bit) != 0; };
  const auto grid =
      has(Overrides::has_grid) ? given(definition, "grid", Shape::grid_slot, 3) : definition.grid;
  auto block =
      has(Overrides::has_block) ? given(definition, "block", Shape::block_slot, 3) : definition.block;
  const auto shared =
      has(Overrides::has_shared) ? given(definition, "shared", Shape::shared_slot, 1) : definition.shared;
  if (block.empty() && has_num_warps) block = block_of_warps(definition);
  if (grid.empty() || block.empty()) {
    frontend::fail(definition.declaration.location,
                   "'{0}' has no {1}; add '#pragma hone {1} ...' above it, or call .{1}(...)",
                   definition.declaration.name, grid.empty() ? "grid" : "block");
  }

  std::vector<Condition> conditions;
  const auto add = [&](Kind kind, const Expression& value, std::int64_t low, std::int64_t high,
                       std::uint32_t slot) {
    Expression bound = scope.bind(value);
    bound.origin = value.origin;
    const std::size_t depth = depth_of(bound, definition);
    conditions.push_back({{std::move(bound), arguments}, low, high, slot, kind, depth});
  };
  for (const Expression& requirement : definition.requirements) {
    const bool is_truth =
        (requirement.op >= Op::less && requirement.op <= Op::not_equal) || requirement.op == Op::aligned;
    add(Kind::require, is_truth ? requirement : make_operation(Op::not_equal, {requirement, {}}), 1, 1,
        Shape::unused_slot);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<Expression>& extent = definition.rules[definition.passed[i]].extent;
    const bool is_from_extent = (arguments[i].footprint.traits & detail::Footprint::from_extent) != 0;
    if (!extent || arguments[i].type.kind != ArgumentKind::tensor || is_from_extent) continue;
    add(Kind::extent, *extent, 0, 0, Shape::unused_slot);
    conditions.back().tensor = i;
  }
  for (std::uint32_t i = 0; i < grid.size(); ++i)
    add(Kind::grid, grid[i], 1, device.max_grid[i], Shape::grid_slot + i);
  Expression threads = block[0];
  for (std::uint32_t i = 0; i < block.size(); ++i) {
    add(Kind::block, block[i], 1, device.max_block[i], Shape::block_slot + i);
    if (i > 0) threads = make_operation(Op::multiply, {threads, block[i]});
  }
  if (block.size() > 1) add(Kind::threads, threads, 1, device.max_threads, Shape::unused_slot);
  if (!shared.empty()) add(Kind::shared, shared[0], 0, device.max_shared, Shape::shared_slot);
  return conditions;
}

Conditions::Conditions(const std::vector<Condition>& of_site, const frontend::Scope& scope,
                       std::span<const ArgumentData> arguments) {
  for (const Condition& general : of_site) {
    Expression bound = scope.bind(general.value.expression());
    bound.origin = general.value.expression().origin;
    if (bound.op == Op::constant && bound.number >= general.low && bound.number <= general.high) {
      constant_shape_.set(general.slot, bound.number);
    } else {
      open_.push_back({{std::move(bound), arguments},
                       general.low,
                       general.high,
                       general.slot,
                       general.kind,
                       general.depth,
                       general.tensor});
    }
  }
}

bool Conditions::has_fixed_block() const {
  return std::ranges::none_of(open_,
                              [](const Condition& condition) { return condition.kind >= Kind::block; });
}

const Condition* Conditions::certain_failure() const {
  for (const Condition& condition : open_) {
    const Expression& value = condition.value.expression();
    if (value.op == Op::constant && condition.kind != Kind::extent &&
        !Verdict{&condition, value.number}.is_empty())
      return &condition;
  }
  return nullptr;
}

std::exception_ptr explain(const Verdict& verdict, const frontend::Definition& definition,
                           const Config& config, frontend::Inputs inputs) {
  const Condition& condition = *verdict.failed;
  const Expression& value = condition.value.expression();
  const frontend::Origin& origin = *value.origin;
  std::string problem;
  if (condition.kind == Kind::require) {
    problem = fmt::format("'{}' does not hold", origin.text);
  } else if (condition.kind == Kind::extent) {
    problem =
        fmt::format("argument '{}' has {} elements, but '{}' is {}",
                    definition.declaration.parameters[definition.passed[condition.tensor]].name,
                    frontend::capacity_of(inputs.arguments[condition.tensor]), origin.text, verdict.value);
  } else {
    const char axis = "xyz"[condition.slot % 3];
    const std::string what = condition.kind == Kind::grid      ? fmt::format("grid.{}", axis)
                             : condition.kind == Kind::block   ? fmt::format("block.{}", axis)
                             : condition.kind == Kind::threads ? "the number of threads in a block"
                                                               : "dynamic shared memory in bytes";
    problem = fmt::format("{} is {} by '{}', and the device allows {} to {}", what, verdict.value,
                          origin.text, condition.kind == Kind::grid ? 0 : condition.low, condition.high);
  }

  std::vector<std::string> readings;
  value.any([&](const Expression& node) {
    if (node.op != Op::argument || condition.kind == Kind::extent) return false;
    std::string reading =
        fmt::format("{} = {}", node.name, static_cast<std::int64_t>(inputs.arguments[node.number].bits));
    if (std::ranges::count(readings, reading) == 0) readings.push_back(std::move(reading));
    return false;
  });
  if (condition.depth > 0 || definition.tunables.empty() != config.empty())
    readings.push_back(to_string(config));
  const std::string message =
      fmt::format("{}: {}: {}{}{}", origin.location.describe(), definition.declaration.name, problem,
                  readings.empty() ? "" : ", with ", fmt::join(readings, ", "));
  return condition.depth == 0 ? std::make_exception_ptr(ArgumentError(message))
                              : std::make_exception_ptr(ConfigError(message));
}

}  // namespace hone::dispatch
