#include "engine/binding/conditions.h"

#include <algorithm>

#include "engine/binding/limits.h"
#include "engine/binding/strides.h"

namespace hone::detail {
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

/// Whether an extent of the grid is other than 0 at the highest or the lowest occupancy. One that is not is
/// taken to be empty, which must be known without a compile.
Expression has_blocks(const Expression& extent) {
  constexpr std::int64_t highest_occupancy = 32;
  const auto at = [&](std::int64_t occupancy) {
    return substitute(extent, [&](const Expression& node) {
      return node.op == Op::occupancy ? std::optional(frontend::make_constant({occupancy}, node.origin))
                                      : std::nullopt;
    });
  };
  Expression either = make_operation(Op::logical_or, {at(highest_occupancy), at(1)});
  either.origin = extent.origin;
  return either;
}

Expression product_of(const std::vector<Expression>& extents) {
  Expression product = extents[0];
  for (std::size_t i = 1; i < extents.size(); ++i)
    product = make_operation(Op::multiply, {product, extents[i]});
  return product;
}

Expression unless_divided(const Expression& extent, const Expression& cluster) {
  Expression uneven =
      make_operation(Op::choose, {make_operation(Op::remainder, {extent, cluster}), extent, {}});
  uneven.origin = cluster.origin;
  return uneven;
}

/// Of a condition that is one of the device's limits.
std::string quantity_of(const Condition& condition) {
  const char axis = "xyz"[condition.axis];
  switch (condition.kind) {
    case Kind::block: return fmt::format("block.{}", axis);
    case Kind::threads: return "the number of threads in a block";
    case Kind::shared: return "dynamic shared memory in bytes";
    case Kind::cluster: return fmt::format("cluster.{}", axis);
    case Kind::cluster_blocks: return "the number of blocks in a cluster";
    default: return fmt::format("grid.{}", axis);
  }
}

/// The integers, sizes and strides that it reads, as in "a.shape[1] = 64".
std::vector<std::string> readings_of(const Expression& expression, frontend::Inputs inputs) {
  std::vector<std::string> readings;
  expression.any([&](const Expression& node) {
    if (node.op != Op::argument && (node.op < Op::size || node.op > Op::stride)) return false;
    if (!frontend::can_always_read(node, inputs.arguments[node.number].type)) return false;
    std::string reading =
        fmt::format("{} = {}", node.op == Op::argument ? node.name : path_of(node), evaluate(node, inputs));
    if (std::ranges::count(readings, reading) == 0) readings.push_back(std::move(reading));
    return false;
  });
  return readings;
}

}  // namespace

std::vector<Condition> list_conditions(const frontend::Scope& scope, std::span<const ArgumentData> arguments,
                                       const backend::DeviceInfo& device, unsigned overridden,
                                       const std::optional<Config>& pinned) {
  const frontend::Definition& definition = *scope.definition;
  const auto has = [&](Overrides::Bit bit) { return (overridden & bit) != 0; };
  const auto grid =
      has(Overrides::has_grid) ? given(definition, "grid", LaunchGeometry::grid_slot, 3) : definition.grid;
  auto block = has(Overrides::has_block) ? given(definition, "block", LaunchGeometry::block_slot, 3)
                                         : definition.block;
  const auto shared = has(Overrides::has_shared) ? given(definition, "shared", LaunchGeometry::shared_slot, 1)
                                                 : definition.shared;
  const bool has_num_warps =
      definition.find_name("num_warps") != nullptr || (pinned && pinned->contains("num_warps"));
  if (block.empty() && has_num_warps) block = block_of_warps(definition);
  if (grid.empty() || block.empty()) {
    frontend::fail(definition.declaration.location,
                   "'{0}' has no {1}; add '#pragma hone {1} ...' above it, or call .{1}(...). With hone "
                   "run, add --directive '{1} ...'",
                   definition.declaration.name, grid.empty() ? "grid" : "block");
  }

  std::vector<Condition> conditions;
  const auto add = [&](Kind kind, const Expression& value, std::int64_t low, std::int64_t high,
                       std::uint32_t slot, std::uint32_t axis = 0) {
    Expression bound = scope.bind(value);
    bound.origin = value.origin;
    const std::size_t depth =
        kind == Kind::late_grid ? definition.tunables.size() : depth_of(bound, definition);
    conditions.push_back({{std::move(bound), arguments}, low, high, slot, kind, depth, 0, axis});
  };
  const auto add_limits = [&](std::vector<Limit> limits) {
    for (Limit& limit : limits) {
      add(Kind::limit, limit.test, 1, 1, LaunchGeometry::unused_slot);
      conditions.back().demand = std::move(limit.demand);
    }
  };
  add_limits(stride_limits(scope, arguments));
  add_limits(alias_limits(definition, arguments));
  for (const auto& [test, message, only_prunes] : definition.requirements) {
    if (only_prunes && pinned) continue;
    const bool is_truth =
        (test.op >= Op::less && test.op <= Op::not_equal) || test.op == Op::aligned || only_prunes;
    add(only_prunes ? Kind::prune : Kind::require,
        is_truth ? test : make_operation(Op::not_equal, {test, {}}), 1, 1, LaunchGeometry::unused_slot);
    conditions.back().demand = message;
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<Expression>& extent = definition.rules[definition.passed[i]].extent;
    const bool is_from_extent = (arguments[i].footprint.traits & Footprint::from_extent) != 0;
    if (!extent || arguments[i].type.kind != ArgumentKind::tensor || is_from_extent) continue;
    add(Kind::extent, *extent, 0, 0, LaunchGeometry::unused_slot);
    conditions.back().tensor = i;
  }
  for (std::uint32_t i = 0; i < grid.size(); ++i) {
    const bool is_late = reads_occupancy(grid[i]);
    add(Kind::grid, is_late ? has_blocks(grid[i]) : grid[i], 1, device.max_grid[i],
        LaunchGeometry::grid_slot + i, i);
    if (is_late) add(Kind::late_grid, grid[i], 1, device.max_grid[i], LaunchGeometry::grid_slot + i, i);
  }
  for (std::uint32_t i = 0; i < block.size(); ++i)
    add(Kind::block, block[i], 1, device.max_block[i], LaunchGeometry::block_slot + i, i);
  if (block.size() > 1)
    add(Kind::threads, product_of(block), 1, device.max_threads, LaunchGeometry::unused_slot);
  if (!shared.empty()) add(Kind::shared, shared[0], 0, device.max_shared, LaunchGeometry::shared_slot);

  const std::vector<Expression>& cluster = definition.cluster;
  for (std::uint32_t i = 0; i < cluster.size(); ++i)
    add(Kind::cluster, cluster[i], 1, device.max_cluster, LaunchGeometry::cluster_slot + i, i);
  if (cluster.size() > 1)
    add(Kind::cluster_blocks, product_of(cluster), 1, device.max_cluster, LaunchGeometry::unused_slot);
  // `backend::fit` would find these too, but only after a compile.
  for (std::uint32_t i = 0; i < cluster.size(); ++i) {
    const Expression extent = i < grid.size() ? grid[i] : frontend::make_constant({1}, cluster[i].origin);
    if (!reads_occupancy(extent))
      add(Kind::uneven_grid, unless_divided(extent, cluster[i]), 0, 0, LaunchGeometry::unused_slot, i);
  }
  add_limits(limits_of(definition, arguments, device));
  return conditions;
}

Conditions::Conditions(const std::vector<Condition>& of_overload, const frontend::Scope& scope,
                       std::span<const ArgumentData> arguments) {
  constant_geometry_.is_cooperative = scope.definition->is_cooperative;
  // The kernel ahead may be using the very same scratch memory or variables.
  const auto has_scratch = [](const frontend::ParameterRules& rules) { return rules.scratch.has_value(); };
  constant_geometry_.may_start_early = scope.definition->has_pdl && scope.definition->globals.empty() &&
                                       std::ranges::none_of(scope.definition->rules, has_scratch);
  for (const Condition& general : of_overload) {
    Expression bound = scope.bind(general.value.expression());
    bound.origin = general.value.expression().origin;
    const bool is_late = general.kind == Kind::late_grid && frontend::reads_occupancy(bound);
    // In a config that does without the occupancy, the extent takes the place of its test for being empty.
    const bool is_early = general.kind == Kind::late_grid && !is_late;
    if (is_early && !open_.empty() && open_.back().slot == general.slot) open_.pop_back();
    if (!is_late && bound.op == Op::constant && bound.number >= general.low && bound.number <= general.high) {
      constant_geometry_.set(general.slot, bound.number);
    } else {
      (is_late ? late_ : open_)
          .push_back({{std::move(bound), arguments},
                      general.low,
                      general.high,
                      general.slot,
                      is_early ? Kind::grid : general.kind,
                      general.depth,
                      general.tensor,
                      general.axis,
                      general.demand});
    }
  }
  tape_ = tape_of(open_, arguments, &Condition::value);
  if (!tape_) without_tape_ = {open_.data(), open_.data() + open_.size()};
}

Verdict Conditions::check_by_tape(frontend::Inputs inputs, LaunchGeometry& geometry) const {
  Tape::Reader reader(*tape_, inputs);
  return check_each(open_, inputs, geometry, reader);
}

Verdict Conditions::check_late(frontend::Inputs inputs, std::int64_t occupancy,
                               LaunchGeometry& geometry) const {
  for (const Condition& condition : late_) {
    const std::int64_t value = condition.value({inputs.arguments, &occupancy});
    geometry.set(condition.slot, value);
    if (value < condition.low || value > condition.high) return {&condition, value};
  }
  return {};
}

bool Conditions::has_fixed_block() const {
  return std::ranges::none_of(open_,
                              [](const Condition& condition) { return condition.kind >= Kind::block; });
}

bool Conditions::has_fixed_width() const {
  return std::ranges::none_of(
      open_, [](const Condition& condition) { return condition.kind == Kind::block && condition.axis == 0; });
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

std::string problem_of(const Verdict& verdict, const frontend::Definition& definition,
                       frontend::Inputs inputs) {
  const Condition& condition = *verdict.failed;
  const std::string& text = condition.value.expression().origin->text;
  if (condition.kind == Kind::require)
    return fmt::format("{}{}'{}' does not hold", condition.demand, condition.demand.empty() ? "" : ": ",
                       text);
  if (condition.kind == Kind::prune) return fmt::format("'{}' holds", text);
  if (condition.kind == Kind::limit) return fmt::format("'{}' needs {}", text, condition.demand);
  if (condition.kind == Kind::extent) {
    return fmt::format("argument '{}' has {} elements, but '{}' is {}",
                       definition.declaration.parameters[definition.passed[condition.tensor]].name,
                       frontend::capacity_of(inputs.arguments[condition.tensor]), text, verdict.value);
  }
  const std::string fact = fmt::format("{} is {}", quantity_of(condition), verdict.value);
  if (condition.kind == Kind::uneven_grid) return fmt::format("{}, which '{}' does not divide", fact, text);
  if (condition.kind >= Kind::cluster && condition.high == 1 && verdict.value > 1)
    return fmt::format("{} by '{}', and the device has no clusters: they need compute capability 9.0", fact,
                       text);
  return fmt::format("{} by '{}', and the device allows {} to {}", fact, text,
                     condition.kind == Kind::grid ? 0 : condition.low, condition.high);
}

std::exception_ptr explain(const Verdict& verdict, const frontend::Definition& definition,
                           const Config& config, frontend::Inputs inputs) {
  const Condition& condition = *verdict.failed;
  const Expression& value = condition.value.expression();
  std::vector<std::string> readings;
  if (condition.kind != Kind::extent) readings = readings_of(value, inputs);
  if (condition.depth > 0 || definition.tunables.empty() != config.empty())
    readings.push_back(to_string(config));
  const std::string message = fmt::format(
      "{}: {}: {}{}{}", value.origin->location.describe(), definition.declaration.name,
      problem_of(verdict, definition, inputs), readings.empty() ? "" : ", with ", fmt::join(readings, ", "));
  return condition.depth == 0 ? std::make_exception_ptr(ArgumentError(message))
                              : std::make_exception_ptr(ConfigError(message));
}

}  // namespace hone::detail
