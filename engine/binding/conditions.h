// What must hold for a config to serve a launch: `require`, `extent`, and a geometry within the
// device's limits. Each is an expression and a range, so one loop both checks and computes them.
#pragma once

#include <exception>
#include <ranges>
#include <string>
#include <vector>

#include "engine/binding/bound_expression.h"
#include "frontend/specialize/specialization.h"

namespace hone::detail {

struct Condition {
  enum class Kind : std::uint8_t {
    require,
    prune,
    extent,
    grid,
    /// An extent of the grid that reads `occupancy`, and so waits for the loaded kernel.
    late_grid,
    /// An extent of the grid if the cluster does not divide it, else 0.
    uneven_grid,
    /// Of strides, `noalias`, scratch memory or a tensor map.
    limit,
    block,
    threads,
    shared,
    cluster,
    cluster_blocks,
  };

  BoundExpression value;
  std::int64_t low = 0;
  std::int64_t high = 0;
  /// Where in the LaunchGeometry its value goes.
  std::uint32_t slot = LaunchGeometry::unused_slot;
  Kind kind = Kind::require;
  /// How many of the leading tunables it can depend on.
  std::size_t depth = 0;
  /// Of an extent, the tensor's position among the arguments. Its capacity takes the place of `high`.
  std::size_t tensor = 0;
  std::uint32_t axis = 0;
  /// Of a limit; or the message of a `require`.
  std::string demand;
};

/// The conditions of all configs of an overload, whose `Overrides::present` is `overridden`. Throws
/// SourceError if nothing gives the grid or the block.
std::vector<Condition> list_conditions(const frontend::Scope& scope, std::span<const ArgumentData> arguments,
                                       const backend::DeviceInfo& device, unsigned overridden,
                                       const std::optional<Config>& pinned);

/// The first condition that failed, and its value.
struct Verdict {
  const Condition* failed = nullptr;
  std::int64_t value = 0;

  /// An empty grid is no failure of the config: there is nothing to run.
  bool is_empty() const { return failed != nullptr && failed->kind == Condition::Kind::grid && value == 0; }
};

/// The conditions of one config. Those that hold whatever the arguments are already applied.
class Conditions {
 public:
  /// Only the types of `arguments` matter.
  Conditions(const std::vector<Condition>& of_overload, const frontend::Scope& scope,
             std::span<const ArgumentData> arguments);
  Conditions(const Conditions&) = delete;
  Conditions& operator=(const Conditions&) = delete;

  [[gnu::always_inline]] Verdict check(frontend::Inputs inputs, LaunchGeometry& geometry) const {
    geometry = constant_geometry_;
    if (!without_tape_.empty()) [[likely]]
      return check_each(without_tape_, inputs, geometry);
    return tape_ ? check_by_tape(inputs, geometry) : Verdict();
  }

  /// Completes a geometry that `check` has passed.
  Verdict check_late(frontend::Inputs inputs, std::int64_t occupancy, LaunchGeometry& geometry) const;
  bool reads_occupancy() const { return !late_.empty(); }

  /// Whether every launch has the same block and shared memory.
  bool has_fixed_block() const;
  /// Whether at least the first extent of the block is the same.
  bool has_fixed_width() const;
  const backend::Geometry& fixed_geometry() const { return constant_geometry_; }

  /// The first condition, if it fails whatever the arguments.
  const Condition* certain_failure() const;

 private:
  template <class... Reader>
  [[gnu::always_inline]] static Verdict check_each(const auto& conditions, frontend::Inputs inputs,
                                                   LaunchGeometry& geometry, Reader&... reader) {
    for (const Condition& condition : conditions) {
      const std::int64_t value = condition.value(inputs, reader...);
      geometry.set(condition.slot, value);
      if (value < condition.low || value > condition.high) [[unlikely]] {
        // An extent's `high` is 0, which keeps this test off the path of all other conditions.
        const bool fits = condition.kind == Condition::Kind::extent && value >= 0 &&
                          value <= frontend::capacity_of(inputs.arguments[condition.tensor]);
        if (!fits) return {&condition, value};
      }
    }
    return {};
  }
  Verdict check_by_tape(frontend::Inputs inputs, LaunchGeometry& geometry) const;

  LaunchGeometry constant_geometry_;
  std::vector<Condition> open_;
  /// Of `open_`; null for most kernels.
  std::shared_ptr<const Tape> tape_;
  /// All of `open_`, or none if there is a tape. So the loop's own test for being empty is the test for a
  /// tape.
  std::ranges::subrange<const Condition*> without_tape_;
  std::vector<Condition> late_;
};

/// What is wrong, without the place, the kernel or the config.
std::string problem_of(const Verdict& verdict, const frontend::Definition& definition,
                       frontend::Inputs inputs);

/// Says why a condition failed: an ArgumentError where no config could help, else a ConfigError.
std::exception_ptr explain(const Verdict& verdict, const frontend::Definition& definition,
                           const Config& config, frontend::Inputs inputs);

}  // namespace hone::detail
