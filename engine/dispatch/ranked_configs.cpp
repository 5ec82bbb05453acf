#include "engine/dispatch/ranked_configs.h"

#include "engine/dispatch/launch_list.h"

namespace hone::dispatch {
namespace {

/// Past this many configs that fail to compile, the fault is taken to lie with the kernel.
constexpr std::size_t max_failed_compiles = 256;
/// Each candidate that a launch passes stays, for the next launch. Past this many, they are not kept.
constexpr std::size_t max_links = 1024;

std::exception_ptr explain(const Candidate& candidate, const CompiledKernel& compiled,
                           frontend::Inputs inputs, LaunchGeometry geometry) {
  const Program& program = candidate.overload.program;
  const std::string subject =
      fmt::format("{}<{}>{}", program.name(), compiled.binary->content.label.types,
                  candidate.config.empty() ? "" : " with " + to_string(candidate.config));
  if (compiled.function == nullptr) {
    return std::make_exception_ptr(CompileError(fmt::format("{} does not compile for {}:\n{}", subject,
                                                            to_string(candidate.overload.device),
                                                            diagnostics_of(program, *compiled.binary))));
  }
  std::string reason;
  candidate.fits(*compiled.function, inputs, geometry, &reason);
  return std::make_exception_ptr(ConfigError(fmt::format("{}: {}", subject, reason)));
}

/// Whether no config would compile, so that a typing error is reported at once and not after the whole
/// space. Compilers name the template arguments of an error that depends on them, so the sign is that
/// a config which differs in every tunable gets the very same message. Macros leave no such trace.
bool fails_for_all(const Candidate& candidate, const Binary& refusal, const Request& request) {
  const frontend::Definition& definition = candidate.overload.program.definition;
  const auto leaves_no_trace = [&](const frontend::Directive& name) {
    return name.is_macro || (Config::is_typed_field(name.subject) && definition.may_read_config());
  };
  if (std::ranges::any_of(definition.tunables, leaves_no_trace) ||
      std::ranges::any_of(definition.lets, leaves_no_trace)) {
    return false;
  }
  // Only a compiler's front end names them, and only it marks a place in the source.
  if (refusal.content.diagnostics.find('^') == std::string::npos) return false;
  tune::Point other = candidate.point;
  for (std::size_t i = 0; i < other.size(); ++i)
    other[i] = (other[i] + 1) % candidate.overload.space.sizes[i];
  try {
    const CompiledKernel probe =
        Candidate(candidate.overload, candidate.overload.config_at(other)).build(request);
    return !probe.binary->compiled() && probe.binary->content.diagnostics == refusal.content.diagnostics;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<tune::Point> point_of(const frontend::Definition& definition, const stored::Trial& trial) {
  try {
    return frontend::point_of(definition, Config::from_json(trial.config));
  } catch (const ConfigError&) {
    return std::nullopt;
  }
}

RankedConfigs::RankedConfigs(const Overload& overload, std::shared_ptr<const stored::Record> record)
    : overload_(overload), record_(std::move(record)) {
  default_was_rejected_ = record_ && record_->rejects_default();
  for (const stored::Trial& trial : record_ ? std::span(record_->trials) : std::span<const stored::Trial>()) {
    // Without the default, what passed some earlier check is the best that there is.
    if (trial.status == tune::Status::ok && !trial.is_default && !record_->has_checked(trial) &&
        !default_was_rejected_)
      continue;
    const std::optional<tune::Point> point = point_of(overload.program.definition, trial);
    // What failed to compile or to fit may do both for other arguments, and is cheap to ask again.
    const bool depends_on_arguments =
        trial.status == tune::Status::compile_failed || trial.status == tune::Status::does_not_fit;
    if (!point || depends_on_arguments || !recorded_.insert(*point).second) continue;
    if (trial.status == tune::Status::ok) ranked_.push_back(*point);
  }
  const tune::Point origin(overload.space.sizes.size());
  std::unique_ptr<Candidate> first = !ranked_.empty()             ? make(ranked_[0], 0)
                                     : recorded_.contains(origin) ? seek(origin)
                                                                  : nullptr;
  first_ = owned_.emplace_back(first ? std::move(first) : make(origin, std::nullopt)).get();
}

RankedConfigs::RankedConfigs(const Overload& overload, const Config& pinned)
    : overload_(overload), is_pinned_(true) {
  first_ = owned_.emplace_back(std::make_unique<Candidate>(overload, pinned)).get();
}

std::unique_ptr<Candidate> RankedConfigs::make(const tune::Point& point,
                                               std::optional<std::size_t> rank) const {
  auto candidate = std::make_unique<Candidate>(overload_, overload_.config_at(point));
  candidate->point = point;
  candidate->rank = rank;
  candidate->record = record_.get();
  return candidate;
}

std::unique_ptr<Candidate> RankedConfigs::seek(tune::Point point) const {
  while (overload_.space.seek(point)) {
    if (!recorded_.contains(point)) return make(point, std::nullopt);
    if (!overload_.space.advance(point, point.size())) break;
  }
  return nullptr;
}

Candidate* RankedConfigs::successor(Candidate& candidate, std::size_t depth) {
  std::atomic<Candidate*>& link = candidate.successors[depth];
  if (Candidate* known = link.load(std::memory_order_acquire)) return known;
  if (is_pinned_ || depth == 0) return nullptr;
  std::unique_ptr<Candidate> next;
  tune::Point point = candidate.point;
  if (candidate.rank && *candidate.rank + 1 < ranked_.size()) {
    next = make(ranked_[*candidate.rank + 1], *candidate.rank + 1);
  } else if (candidate.rank) {
    if (!default_was_rejected_) next = seek(tune::Point(point.size()));
  } else if (overload_.space.advance(point, depth)) {
    next = seek(point);
  }
  if (!next) {
    candidate.is_last[depth] = true;
    return nullptr;
  }
  const auto lock = lock_state();
  if (link.load() == nullptr)
    link.store(owned_.emplace_back(std::move(next)).get(), std::memory_order_release);
  return link.load();
}

Candidate* RankedConfigs::search_on(const Candidate& candidate, std::size_t depth, const Request& request) {
  const tune::Space space{overload_.space.sizes, [&](const tune::Point& point) {
                            return recorded_.contains(point) ? std::optional(point.size())
                                                             : overload_.rules_out(point, request);
                          }};
  tune::Point point = candidate.point;
  if (!space.advance(point, depth) || !space.seek(point)) return nullptr;
  std::unique_ptr<Candidate> found = make(point, std::nullopt);
  const auto lock = lock_state();
  return distant_.try_emplace(point, std::move(found)).first->second.get();
}

bool RankedConfigs::default_runs_nothing(frontend::Inputs inputs) const {
  LaunchGeometry geometry;
  for (const Candidate* candidate = overload_.defaults->first_; candidate != nullptr;) {
    const Verdict verdict = candidate->conditions.check(inputs, geometry);
    if (verdict.failed == nullptr || verdict.is_empty()) return verdict.is_empty();
    candidate = candidate->successors[verdict.failed->depth].load(std::memory_order_acquire);
  }
  return false;
}

LaunchTarget RankedConfigs::pick(const Request& request, Launch& launch) {
  return walk(request, launch, true);
}

LaunchTarget RankedConfigs::walk(const Request& request, Launch& launch, bool build) {
  const frontend::Inputs inputs = request.inputs();
  std::exception_ptr first_error;
  std::vector<std::shared_ptr<Binary>> refused;
  std::size_t links = 0;
  bool op_has_failed = false;
  for (Candidate* candidate = first_; candidate != nullptr;) {
    const Verdict verdict = candidate->conditions.check(inputs, launch.geometry);
    if (verdict.is_empty() && (this == overload_.defaults.get() || overload_.runs_nothing(request))) {
      if (build)
        checked_packing(candidate->scope, declared_types(candidate->scope, request.arguments), request);
      return {candidate};
    }
    if (verdict.failed != nullptr) {
      const std::size_t depth = verdict.failed->depth;
      // What no config could meet says more than what ruled out an earlier one.
      if (!first_error || depth == 0)
        first_error = explain(verdict, overload_.program.definition, candidate->config, inputs);
      candidate = candidate->rank || ++links <= max_links ? successor(*candidate, depth)
                                                          : search_on(*candidate, depth, request);
      continue;
    }
    if (!build) return {candidate};

    if (overload_.body) {
      LaunchList list(*candidate, request);
      std::exception_ptr error = list.prepare(refused);
      if (!error && list.all_scratch_bytes() > request.max_scratch) error = request.scratch_failure;
      if (!error) {
        for (const auto& binary : refused) save(overload_.program, *binary);
        return {candidate, &*overload_.body};
      }
      // What stopped a launch says more than a `require` that ruled out an earlier config.
      if (!std::exchange(op_has_failed, true)) first_error = error;
      candidate = successor(*candidate, candidate->successors.size() - 1);
      continue;
    }

    const CompiledKernel& compiled = candidate->compiled(request);
    if (compiled.scratch_bytes(inputs) > request.max_scratch) {
      first_error = request.scratch_failure;
    } else if (candidate->admits(compiled, inputs, launch.geometry)) {
      launch.point_at(request.arguments);
      compiled.packing.apply(inputs, launch);
      // Now that some config works, the others' refusals are no sign of bad input.
      for (const auto& binary : refused) save(overload_.program, *binary);
      return {candidate, &compiled};
    }
    // A compile error says more than a `require` that ruled out an earlier config.
    const bool first_refusal = compiled.function == nullptr && refused.empty();
    if (!first_error || first_refusal) first_error = explain(*candidate, compiled, inputs, launch.geometry);
    if (compiled.function == nullptr) refused.push_back(compiled.binary);
    Candidate* next = successor(*candidate, candidate->successors.size() - 1);
    if (refused.size() == max_failed_compiles) break;
    if (next != nullptr && first_refusal && compiled.binary->unsaved &&
        fails_for_all(*candidate, *compiled.binary, request))
      break;
    candidate = next;
  }
  std::rethrow_exception(first_error);
}

}  // namespace hone::dispatch
