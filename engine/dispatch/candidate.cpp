#include "engine/dispatch/candidate.h"

#include "engine/records/named_sizes.h"

namespace hone::detail {

constinit const ShapeTest Candidate::exempt;

Candidate::Candidate(const Overload& owner, Config chosen)
    : overload(owner),
      config(std::move(chosen)),
      scope(overload.scope.with(config)),
      conditions(overload.conditions, scope, overload.first_arguments),
      compiled_kernels(frontend::specialization_selectors(scope), overload.first_arguments),
      successors(overload.space.sizes.size() + 1),
      is_last(successors.size()) {}

bool Candidate::fits(const backend::Function& function, frontend::Inputs inputs, LaunchGeometry& geometry,
                     std::string* reason) const {
  if (conditions.reads_occupancy() && backend::holds_block(function, geometry)) {
    const std::uint32_t occupancy = function.occupancy(geometry);
    if (const Verdict verdict = conditions.check_late(inputs, occupancy, geometry);
        verdict.failed != nullptr) {
      if (reason != nullptr)
        *reason =
            fmt::format("{}, with occupancy = {}", problem_of(verdict, *scope.definition, inputs), occupancy);
      return false;
    }
  }
  const backend::Misfit misfit = backend::fit(function, geometry, overload.partition);
  if (misfit != backend::Misfit::none && reason != nullptr)
    *reason = describe(misfit, function, geometry, overload.partition);
  return misfit == backend::Misfit::none;
}

const CompiledKernel* Candidate::find_covered(frontend::Inputs inputs) const {
  const ShapeTest& test = shapes();
  if (!test.has_other_boxes()) return nullptr;
  return compiled_kernels.find_if(
      inputs, [&](const std::uint64_t* selectors) { return test.covers_otherwise(inputs, selectors); });
}

Cover cover_of(const stored::Certificate* certificate, const Candidate& candidate) {
  const Overload& overload = candidate.overload;
  const Conditions& conditions = candidate.conditions;
  return {
      certificate != nullptr ? *certificate : stored::Certificate(),
      ShapeReader(candidate.scope, overload.conditions, overload.first_arguments),
      named_sizes(candidate.scope, conditions.has_fixed_width() ? conditions.fixed_geometry().threads() : 0)};
}

}  // namespace hone::detail
