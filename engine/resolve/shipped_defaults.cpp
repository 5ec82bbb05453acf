#include "engine/resolve/shipped_defaults.h"

#include "engine/records/shipments.h"
#include "engine/resolve/selection.h"

namespace hone::detail {

std::optional<std::string> why_shipped_default_serves(OverloadTable& overload, const Request& request) {
  const Program& program = overload.program;
  const bool is_cached_only = overload.mode == TuneMode::cached_only;
  if (overload.has_checks || (!is_cached_only && !program.compiler(overload.device).build.empty()))
    return std::nullopt;
  const auto shipment = Shipments(program, overload.device).find(overload.info.target);
  if (!shipment) return std::nullopt;
  const std::string cause = "there is no tuning record for these arguments on " + overload.info.model;
  if (is_cached_only) return cause + ", and the mode is cached-only";
  // The kernels of all its configs are built.
  if (program.definition.host.is_op) return std::nullopt;
  const auto own = to_stored(SpecializationLog::traits_of(
      program.definition, frontend::specialize(default_config(overload, request).scope, request.arguments)));
  if (std::ranges::count(shipment->tunable, own) != 0) return std::nullopt;
  return cause + ", and no compiler; to tune it here, give such a launch to 'hone build --all-configs'";
}

std::string why_no_default_serves(const Overload& overload) {
  const Shipments shipments(overload.program, overload.device);
  if (!shipments.find(overload.info.target)) return shipments.explain_absence(overload.info.target);
  return ". A bundle has its default config, but that has not passed the caller's reference or verifier";
}

}  // namespace hone::detail
