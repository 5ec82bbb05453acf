#include "engine/dispatch/overload.h"

namespace hone::detail {
namespace {

frontend::Scope scope_of(const frontend::Definition& definition, const DispatchOptions& options,
                         const Request& request, Device device, const backend::DeviceInfo& info) {
  std::vector<const ArgumentData*> by_parameter(definition.rules.size());
  for (std::size_t i = 0; i < request.arguments.size(); ++i)
    by_parameter[definition.passed[i]] = &request.arguments[i];
  frontend::Scope scope{
      &definition, options.options,
      frontend::deduce_types(definition, by_parameter, frontend::needs_wide_integers(request.arguments))};
  // An `arg` may yet widen an integer that it shares with the caller's arguments.
  for (std::size_t i = 0; i < definition.rules.size(); ++i) {
    const std::optional<std::size_t> deduced = definition.declaration.parameters[i].deduces;
    const auto is_tensor = [&](const frontend::Parameter& other) {
      return other.is_pointer && other.deduces == deduced;
    };
    if (!definition.rules[i].position && deduced &&
        std::ranges::none_of(definition.declaration.parameters, is_tensor)) {
      scope.types[*deduced].reset();
    }
  }
  scope.values.insert({{"device.cpu", {!device.is_cuda()}},
                       {"device.cuda", {device.is_cuda()}},
                       {"device.cc", {info.cc}},
                       {"device.processors", {info.processors}},
                       {"device.max_shared", {info.max_shared}},
                       {"device.max_cluster", {info.max_cluster}}});
  return scope;
}

/// A part of a GPU has tuning records of its own, since its grids differ.
backend::DeviceInfo info_of(const backend::Device& device, int partition) {
  backend::DeviceInfo info = device.info();
  if (partition == 0) return info;
  info.model += fmt::format(", {} of them in a green context", partition);
  info.processors = partition;
  return info;
}

/// Debug code reads the records of normal runs, so its times must never get into one.
TuneMode mode_of(const Settings& settings, TuneMode asked) {
  return settings.debug && asked != TuneMode::cached_only ? TuneMode::off : asked;
}

/// Most configs of a large space fail an early `require`, and need not have their other conditions bound.
/// Without a request, it passes over those that depend on the arguments.
const Condition* first_failed_requirement(const Overload& overload, const tune::Point& point,
                                          const Request* request) {
  const frontend::Scope scope = overload.scope.with(overload.config_at(point));
  for (const Condition& condition : overload.conditions) {
    if (condition.kind > Condition::Kind::prune && condition.kind != Condition::Kind::limit) break;
    const frontend::Expression bound = scope.bind(condition.value.expression());
    if (request == nullptr && bound.op != frontend::Op::constant) continue;
    const std::int64_t value = request != nullptr ? evaluate(bound, request->inputs()) : bound.number;
    if (value < condition.low || value > condition.high) return &condition;
  }
  return nullptr;
}

tune::Space space_of(const Overload& overload) {
  tune::Space space;
  for (const frontend::Directive& tunable : overload.program.definition.tunables) {
    const bool is_fixed = overload.fixed && overload.fixed->contains(tunable.subject);
    space.sizes.push_back(is_fixed ? 1 : static_cast<std::uint32_t>(tunable.values.size()));
  }
  space.rules_out = [&overload](const tune::Point& point) -> std::optional<std::size_t> {
    if (const Condition* early = first_failed_requirement(overload, point, nullptr)) return early->depth;
    const Conditions conditions = overload.conditions_at(point);
    const Condition* failure = conditions.certain_failure();
    return failure != nullptr ? std::optional(failure->depth) : std::nullopt;
  };
  return space;
}

}  // namespace

Overload::Overload(Workload& owner, const DispatchOptions& options, const Request& request, Device target,
                   int its_partition)
    : workload(owner),
      program(owner.program),
      device(target),
      backend(program.runtime->open(device)),
      partition(its_partition),
      info(info_of(backend, partition)),
      mode(mode_of(program.runtime->settings, request.overrides.mode)),
      has_checks(request.overrides.checks != nullptr),
      first_arguments(request.arguments.begin(), request.arguments.end()),
      scope(scope_of(program.definition, options, request, device, info)),
      callee(workload.common_callee(scope, request)),
      fixed(options.fixed),
      conditions(list_conditions(scope, first_arguments, info, request.overrides.present, options.pinned)),
      space(space_of(*this)),
      is_tunable(!options.pinned && !fixed &&
                 std::ranges::any_of(space.sizes, [](std::uint32_t size) { return size > 1; })) {}

Config Overload::config_at(const tune::Point& point) const {
  Config config = frontend::config_at(program.definition, point);
  if (!fixed) return config;
  for (const auto& [name, value] : *fixed) config.set(name, value);
  return config;
}

Conditions Overload::conditions_at(const tune::Point& point) const {
  return {conditions, scope.with(config_at(point)), first_arguments};
}

std::optional<std::size_t> Overload::rules_out(const tune::Point& point, const Request& request) const {
  try {
    if (const Condition* early = first_failed_requirement(*this, point, &request)) return early->depth;
    const Conditions of_point = conditions_at(point);
    LaunchGeometry geometry;
    const Verdict verdict = of_point.check(request.inputs(), geometry);
    return verdict.failed != nullptr ? std::optional(verdict.failed->depth) : std::nullopt;
  } catch (const ArgumentError& error) {
    throw ArgumentError(fmt::format("{}, with {}", error.what(), to_string(config_at(point))));
  }
}

}  // namespace hone::detail
