#include "engine/dispatch/candidate.h"

#include "engine/dispatch/site.h"

namespace hone::dispatch {
namespace {

BinaryRequest request_for(const Candidate& candidate, const frontend::Types& types, frontend::Generated generated) {
  const Site& site = candidate.site;
  return {site.device.kind, std::move(generated), site.program.label(types, site.backend.info().target), candidate.config,
          site.mode != TuneMode::cached_only};
}

}  // namespace

Candidate::Candidate(const Site& owner, Config chosen)
    : site(owner),
      config(std::move(chosen)),
      scope(site.scope.with(config)),
      conditions(site.conditions, scope),
      instances(frontend::specialization_selectors(scope)),
      successors(site.space.sizes.size() + 1) {}

Instance Candidate::build(const Request& request) const {
  const frontend::Specialization specialization = frontend::specialize(scope, request.arguments);
  Instance built;
  const auto accept = [&](const backend::Artifact& artifact) {
    built.packing = Packing(scope, artifact.parameters, request.arguments);
    Launch launch;
    launch.point_at(request.arguments);
    built.packing.apply(request.inputs(), launch);
  };
  built.binary = obtain_binary(
      site.program, request_for(*this, specialization.types, frontend::generate(*scope.definition, specialization)), accept);
  return built;
}

const Instance& Candidate::instance(const Request& request) {
  if (const Instance* known = instances.find(request.inputs())) return *known;
  auto built = std::make_shared<Instance>(build(request));
  if (built->binary->compiled()) built->function = &site.program.runtime->load(site.device, *built->binary->content.artifact);
  return instances.insert(request.inputs(), built);
}

bool Candidate::source_is_broken(const Request& request) const {
  const frontend::Definition& definition = *scope.definition;
  const auto shapes_source = [&](const frontend::Directive& name) {
    return name.is_macro || (Config::is_typed_field(name.subject) && definition.may_read_config());
  };
  if (std::ranges::any_of(definition.tunables, shapes_source) || std::ranges::any_of(definition.lets, shapes_source)) {
    return false;
  }
  const frontend::Specialization specialization = frontend::specialize(scope, request.arguments);
  return !compiles(site.program, request_for(*this, specialization.types,
                                             frontend::generate_uninstantiated(definition, specialization)));
}

}  // namespace hone::dispatch
