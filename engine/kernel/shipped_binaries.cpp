#include "engine/kernel/shipped_binaries.h"

#include "engine/records/shipments.h"

namespace hone::detail {
namespace {

[[noreturn]] void refuse(const Candidate& candidate, const Request& request, const stored::Shipment& shipment,
                         const std::string& miss) {
  const Program& program = candidate.overload.program;
  const frontend::Specialization general = specialize(candidate.scope, request.arguments, Assumed::nothing);
  const std::string novelty =
      difference(SpecializationLog::traits_of(program.definition, general), shipment.general);
  constexpr const char* remedy =
      "give this launch to 'hone build' (HONE_RECORD writes it down), and import the new bundle";
  // Then a header has changed, say, or the entry is gone.
  if (novelty.empty()) throw NotShipped(fmt::format("{}. Or {}", miss, remedy));
  throw NotShipped(fmt::format(
      "{}<{}>{}: the bundle has no binary for these arguments on {}, and {}. Unlike in its nearest binary, "
      "{}. To add one, {}",
      program.name(), program.label(general.types, "").types,
      candidate.config.empty() ? "" : " with " + to_string(candidate.config), shipment.label.device,
      candidate.overload.mode == TuneMode::cached_only ? "the mode is cached-only" : "there is no compiler",
      novelty, remedy));
}

}  // namespace

Compilation obtain_or_fall_back(const Candidate& candidate, const Request& request, Assumed assumed,
                                const std::function<Compilation(Assumed)>& obtain) {
  const Overload& overload = candidate.overload;
  Program& program = overload.program;
  const bool is_cached_only = overload.mode == TuneMode::cached_only;
  if (!overload.device.is_cuda() || (!is_cached_only && !program.compiler(overload.device).build.empty()))
    return obtain(assumed);

  std::string miss;
  const auto look_for = [&](Assumed level) -> std::optional<Compilation> {
    try {
      return obtain(level);
    } catch (const NotCachedError& error) {
      miss = error.what();
    } catch (const DeviceError& error) {
      miss = error.what();
    }
    return std::nullopt;
  };
  if (auto own = look_for(assumed)) return std::move(*own);
  const Shipments shipments(program, overload.device);
  const auto shipment = shipments.find(overload.info.target);
  if (!shipment) {
    miss += shipments.explain_absence(overload.info.target);
    if (is_cached_only) throw NotCachedError(miss);
    throw DeviceError(miss);
  }
  const auto facts_at = [&](Assumed level) {
    return specialize(candidate.scope, request.arguments, level).facts.size();
  };
  std::size_t facts = facts_at(assumed);
  for (const Assumed level : {Assumed::divisibility, Assumed::alignment, Assumed::nothing}) {
    if (facts_at(level) >= facts) continue;
    facts = facts_at(level);
    if (auto general = look_for(level)) {
      program.runtime->log(
          LogLevel::info,
          "{}: the bundle lacks this launch's own binary, so one serves that assumes less of its arguments",
          program.name());
      return std::move(*general);
    }
  }
  refuse(candidate, request, *shipment, miss);
}

}  // namespace hone::detail
