#include <hone/kernel.h>

#include "engine/dispatch/checks.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/dispatch/recorder.h"
#include "engine/kernel/specializer.h"
#include "engine/launch_tuning/measure.h"
#include "engine/records/record_store.h"
#include "engine/resolve/resolver.h"

namespace hone {
namespace detail {

struct PlanBuilder {
  static Plan build(const LaunchTarget& target, const Request& request, const Launch& launch) {
    const backend::Geometry& geometry = launch.geometry;
    Plan plan;
    plan.config_ = target.candidate->config;
    plan.device_ = target.candidate->overload.device;
    plan.model_ = target.candidate->overload.info.model;
    plan.grid_ = {geometry.grid[0], geometry.grid[1], geometry.grid[2]};
    plan.block_ = {geometry.block[0], geometry.block[1], geometry.block[2]};
    plan.cluster_ = {geometry.cluster[0], geometry.cluster[1], geometry.cluster[2]};
    plan.shared_ = geometry.shared;
    const auto parameters = std::span(target.candidate->scope.definition->declaration.parameters)
                                .first(target.candidate->scope.definition->kernel_parameters);
    const auto types = target.callee != nullptr ? target.callee->types
                                                : declared_types(target.candidate->scope, request.arguments);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      // To the compiler, a complex number is a struct like any other.
      const std::optional<std::size_t> position = target.candidate->scope.definition->rules[i].position;
      const DType given = position ? request.arguments[*position].type.dtype : DType::opaque;
      const DType dtype =
          is_complex(given) && size_of(given) == types[i].size && types[i].dtype == DType::opaque
              ? given
              : types[i].dtype;
      plan.types_[parameters[i].name] = types[i].size == 0 ? "void" : to_string(dtype);
    }
    if (target.callee != nullptr && !target.candidate->scope.definition->host.is_op) {
      plan.facts_ = target.kernel()->facts;
      plan.gain_ = target.kernel()->gain;
      plan.resources_ = target.candidate->overload.backend.resources_of(
          *target.kernel()->function, *target.kernel()->binary->content.artifact, geometry);
    }
    const stored::Record* record = record_of(*target.candidate, request);
    plan.is_exhaustive_ = record != nullptr && record->end == stored::Record::End::complete;
    for (const stored::Trial& trial :
         record != nullptr ? std::span(record->trials) : std::span<const stored::Trial>()) {
      const frontend::Definition& definition = *target.candidate->scope.definition;
      const auto point = point_of(definition, trial.config);
      if (point) plan.trials_.push_back(trial.with(frontend::config_at(definition, *point)));
    }
    return plan;
  }

  /// The default config may serve in place of a record's.
  static const stored::Record* record_of(const Candidate& candidate, const Request& request) {
    if (candidate.record != nullptr) return candidate.record;
    const RankedConfigs* configs =
        static_cast<const OverloadTable&>(candidate.overload).configs_for(request.inputs());
    return configs != nullptr ? configs->record() : nullptr;
  }
};

}  // namespace detail

namespace {

using detail::ArgumentData;
using detail::FlatCall;
using detail::LaunchGeometry;
using detail::Overrides;

void refuse_for_op(const detail::Program& program, const char* method) {
  if (!program.definition.host.is_op) return;
  throw ConfigError(fmt::format("{} is an op, and has no {}; set that on the kernels that its body launches",
                                program.name(), method));
}

/// Prepares a launch, and returns `action(target, request, launch)`.
auto after_preparing(FlatCall&& call, const Overrides& overrides, const auto& action) {
  detail::Launch launch;
  detail::TableReader reader(call.dispatcher());
  detail::LaunchTarget target;
  const auto prepare = [&] {
    target = detail::prepare(reader, call.arguments(), call.kinds(), overrides, launch);
  };
  if (const auto& recorder = call.dispatcher().program().runtime->recorder) {
    recorder->record(call.dispatcher(), call.arguments(), call.kinds(), overrides, prepare);
  } else {
    prepare();
  }
  const detail::Request request{call.arguments(), overrides};
  return action(detail::prepare_variant(target, request, launch), request, launch);
}

}  // namespace

[[gnu::hot]] void Kernel::launch_in_place(std::span<Argument> arguments, unsigned kinds) const {
  dispatcher_->launch({reinterpret_cast<ArgumentData*>(arguments.data()), arguments.size()}, kinds,
                      overrides_);
}

void Kernel::launch_list(std::span<const Argument> arguments) const {
  FlatCall call(*dispatcher_, detail::data_of(arguments), kinds_of(arguments));
  call.dispatcher().launch(call.arguments(), call.kinds(), overrides_);
}

Plan Kernel::prepare_list(std::span<const Argument> arguments) const {
  return after_preparing(FlatCall(*dispatcher_, detail::data_of(arguments), kinds_of(arguments)), overrides_,
                         detail::PlanBuilder::build);
}

double Kernel::measure_list(std::span<const Argument> arguments) const {
  return after_preparing(FlatCall(*dispatcher_, detail::data_of(arguments), kinds_of(arguments)), overrides_,
                         detail::measure);
}

Profile Kernel::profile_list(std::span<const Argument> arguments) const {
  return after_preparing(FlatCall(*dispatcher_, detail::data_of(arguments), kinds_of(arguments)), overrides_,
                         detail::profile);
}

Kernel Kernel::on(Device device) const {
  Kernel changed = *this;
  changed.overrides_.present |= Overrides::has_device;
  changed.overrides_.device = device;
  return changed;
}

Kernel Kernel::with(std::string_view option, const Value& value) const {
  return {*this, dispatcher_->with(option, value)};
}

Kernel Kernel::with(const Config& config) const { return {*this, dispatcher_->with(config)}; }

Kernel Kernel::with(TuneMode mode) const {
  Kernel changed = *this;
  changed.overrides_.mode = mode;
  return changed;
}

Kernel Kernel::reference(const Kernel& kernel) const {
  detail::Workload& workload = kernel.dispatcher_->workload();
  if (workload.program.runtime != dispatcher_->program().runtime) {
    throw ConfigError(
        fmt::format("{}: its reference, {}, was loaded by another Engine", name(), kernel.name()));
  }
  if (kernel.parameters().size() != parameters().size()) {
    throw ConfigError(fmt::format("{} takes ({}), but its reference, {}, takes ({})", name(),
                                  fmt::join(parameters(), ", "), kernel.name(),
                                  fmt::join(kernel.parameters(), ", ")));
  }
  detail::Checks checks = overrides_.checks ? *overrides_.checks : detail::Checks();
  checks.reference = kernel.dispatcher_->share();
  checks.reference_lease = workload.lease.lock();
  checks.reference_overrides = {
      .present = static_cast<std::uint8_t>(kernel.overrides_.present & ~Overrides::has_stream),
      .geometry = kernel.overrides_.geometry};
  Kernel changed = *this;
  set_checks(changed.overrides_, *dispatcher_, std::move(checks));
  return changed;
}

Kernel Kernel::verify(Verifier verifier, std::string name) const {
  if (!verifier) throw ConfigError(fmt::format("{}: the function given to verify() is empty", this->name()));
  detail::Checks checks = overrides_.checks ? *overrides_.checks : detail::Checks();
  checks.verifier = std::move(verifier);
  checks.verifier_name = std::move(name);
  Kernel changed = *this;
  set_checks(changed.overrides_, *dispatcher_, std::move(checks));
  return changed;
}

Kernel Kernel::grid(std::int64_t x, std::int64_t y, std::int64_t z) const {
  refuse_for_op(dispatcher_->program(), "grid");
  Kernel changed = *this;
  changed.overrides_.present |= Overrides::has_grid;
  std::ranges::copy(std::array{x, y, z}, &changed.overrides_.geometry[LaunchGeometry::grid_slot]);
  return changed;
}

Kernel Kernel::block(std::int64_t x, std::int64_t y, std::int64_t z) const {
  refuse_for_op(dispatcher_->program(), "block");
  Kernel changed = *this;
  changed.overrides_.present |= Overrides::has_block;
  std::ranges::copy(std::array{x, y, z}, &changed.overrides_.geometry[LaunchGeometry::block_slot]);
  return changed;
}

Kernel Kernel::shared(std::int64_t bytes) const {
  refuse_for_op(dispatcher_->program(), "shared memory");
  Kernel changed = *this;
  changed.overrides_.present |= Overrides::has_shared;
  changed.overrides_.geometry[LaunchGeometry::shared_slot] = bytes;
  return changed;
}

const std::string& Kernel::name() const { return dispatcher_->program().name(); }

std::string Kernel::source_digest() const {
  const detail::Program& program = dispatcher_->program();
  // Another host may have the same headers in other folders.
  std::set<cache::Digest> headers;
  for (const auto& [path, digest] : *program.headers.digests()) {
    if (digest) headers.insert(*digest);
  }
  for (const frontend::LinkedFile& file : program.definition.host.link)
    headers.insert(cache::digest_of(*file.bytes));
  return cache::key_of(program.definition.file.whole, std::vector(headers.begin(), headers.end())).hex();
}

std::bitset<detail::max_arguments> Kernel::written_arguments(std::span<const Argument> arguments) const {
  const auto written_by = [](const detail::Program& program) {
    std::bitset<detail::max_arguments> written;
    for (std::size_t i = 0; i < program.definition.passed.size(); ++i) {
      if (program.written[i].load(std::memory_order_relaxed)) written[i] = true;
    }
    return written;
  };
  const unsigned kinds = kinds_of(arguments);
  if (!dispatcher_->needs_flattening(arguments.size(), kinds)) return written_by(dispatcher_->program());
  return written_by(FlatCall(*dispatcher_, detail::data_of(arguments), kinds).dispatcher().program());
}

std::vector<std::string> Kernel::parameters() const { return passed_names(dispatcher_->program()); }

std::vector<std::string> Kernel::optional_parameters() const {
  const frontend::Definition& definition = dispatcher_->program().definition;
  std::vector<std::string> names;
  for (const std::size_t index : definition.passed) {
    const frontend::Parameter& parameter = definition.declaration.parameters[index];
    if (!parameter.default_value.empty()) names.push_back(parameter.name);
  }
  return names;
}

}  // namespace hone
