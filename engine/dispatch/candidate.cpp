#include "engine/dispatch/candidate.h"

#include "engine/dispatch/site.h"

namespace hone::dispatch {

Candidate::Candidate(const Site& owner, Config chosen)
    : site(owner),
      config(std::move(chosen)),
      scope(site.scope.with(config)),
      conditions(site.conditions, scope, site.model),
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
  built.binary = obtain_binary(site.program,
                               {site.device.kind, frontend::generate(*scope.definition, specialization),
                                site.program.label(specialization.types, site.backend.info().target), config,
                                site.mode != TuneMode::cached_only},
                               accept);
  return built;
}

const Instance& Candidate::instance(const Request& request) {
  if (const Instance* known = instances.find(request.inputs())) return *known;
  auto built = std::make_shared<Instance>(build(request));
  if (built->binary->compiled())
    built->function = &site.program.runtime->load(site.device, *built->binary->content.artifact);
  built->is_plain = built->packing.is_empty() && conditions.has_fixed_block() &&
                    built->can_run(conditions.fixed_geometry());
  return instances.insert(request.inputs(), built);
}

}  // namespace hone::dispatch
