#include "engine/dispatch/choice.h"

#include "engine/dispatch/site.h"

namespace hone::dispatch {
namespace {

/// Past this many configs that fail to compile, the fault is taken to lie with the kernel.
constexpr std::size_t max_failed_compiles = 256;

/// A record is data from outside: it may only select from the declared space.
std::optional<tune::Point> point_of(const frontend::Definition& definition, const stored::Trial& trial) {
  try {
    return frontend::point_of(definition, Config::from_json(trial.config));
  } catch (const ConfigError&) {
    return std::nullopt;
  }
}

std::exception_ptr explain(const Candidate& candidate, const Instance& instance,
                           const backend::Geometry& geometry) {
  const Program& program = candidate.site.program;
  const std::string subject =
      fmt::format("{}<{}>{}", program.name(), instance.binary->content.label.types,
                  candidate.config.empty() ? "" : " with " + to_string(candidate.config));
  if (instance.function == nullptr) {
    return std::make_exception_ptr(
        CompileError(fmt::format("{} does not compile for {}:\n{}", subject, to_string(candidate.site.device),
                                 diagnostics_of(program, *instance.binary))));
  }
  const std::uint32_t threads = geometry.block[0] * geometry.block[1] * geometry.block[2];
  return std::make_exception_ptr(ConfigError(
      threads > instance.function->max_threads
          ? fmt::format("{}: a block has {} threads, and its registers or launch bounds allow {}", subject,
                        threads, instance.function->max_threads)
          : fmt::format(
                "{}: it asks for {} bytes of dynamic shared memory, and its static shared memory leaves {}",
                subject, geometry.shared, instance.function->max_dynamic_shared)));
}

/// Whether no config would compile, so that a typing error is reported at once and not after the whole
/// space. Compilers name the template arguments of an error that depends on them, so the sign is that
/// a config which differs in every tunable gets the very same message. Macros leave no such trace.
bool fails_for_all(const Candidate& candidate, const Binary& refusal, const Request& request) {
  const frontend::Definition& definition = candidate.site.program.definition;
  const auto leaves_no_trace = [&](const frontend::Directive& name) {
    return name.is_macro || (Config::is_typed_field(name.subject) && definition.may_read_config());
  };
  if (std::ranges::any_of(definition.tunables, leaves_no_trace) ||
      std::ranges::any_of(definition.lets, leaves_no_trace)) {
    return false;
  }
  tune::Point other = candidate.point;
  for (std::size_t i = 0; i < other.size(); ++i) other[i] = (other[i] + 1) % candidate.site.space.sizes[i];
  try {
    const Instance probe = Candidate(candidate.site, frontend::config_at(definition, other)).build(request);
    return !probe.binary->compiled() && probe.binary->content.diagnostics == refusal.content.diagnostics;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Choice::Choice(const Site& site, const stored::Record* record) : site_(site) {
  for (const stored::Trial& trial :
       record != nullptr ? std::span(record->trials) : std::span<const stored::Trial>()) {
    const std::optional<tune::Point> point = point_of(site.program.definition, trial);
    // What failed to compile or to fit may do both for other arguments, and is cheap to ask again.
    const bool depends_on_arguments =
        trial.status == tune::Status::compile_failed || trial.status == tune::Status::does_not_fit;
    if (!point || depends_on_arguments || !recorded_.insert(*point).second) continue;
    if (trial.status == tune::Status::ok) ranked_.push_back(*point);
  }
  const tune::Point origin(site.space.sizes.size());
  std::unique_ptr<Candidate> first = !ranked_.empty()             ? make(ranked_[0], 0)
                                     : recorded_.contains(origin) ? seek(origin)
                                                                  : nullptr;
  first_ = owned_.emplace_back(first ? std::move(first) : make(origin, std::nullopt)).get();
}

Choice::Choice(const Site& site, const Config& pinned) : site_(site), is_pinned_(true) {
  first_ = owned_.emplace_back(std::make_unique<Candidate>(site, pinned)).get();
}

std::unique_ptr<Candidate> Choice::make(const tune::Point& point, std::optional<std::size_t> rank) const {
  auto candidate = std::make_unique<Candidate>(site_, frontend::config_at(site_.program.definition, point));
  candidate->point = point;
  candidate->rank = rank;
  return candidate;
}

std::unique_ptr<Candidate> Choice::seek(tune::Point point) const {
  while (site_.space.seek(point)) {
    if (!recorded_.contains(point)) return make(point, std::nullopt);
    if (!site_.space.advance(point, point.size())) break;
  }
  return nullptr;
}

Candidate* Choice::successor(Candidate& candidate, std::size_t depth) {
  std::atomic<Candidate*>& link = candidate.successors[depth];
  if (Candidate* known = link.load(std::memory_order_acquire)) return known;
  if (is_pinned_ || (depth == 0 && !candidate.point.empty())) return nullptr;
  std::unique_ptr<Candidate> next;
  tune::Point point = candidate.point;
  if (candidate.rank && *candidate.rank + 1 < ranked_.size()) {
    next = make(ranked_[*candidate.rank + 1], *candidate.rank + 1);
  } else if (candidate.rank) {
    next = seek(tune::Point(point.size()));
  } else if (site_.space.advance(point, depth)) {
    next = seek(point);
  }
  if (!next) return nullptr;
  const auto lock = lock_state();
  if (link.load() == nullptr)
    link.store(owned_.emplace_back(std::move(next)).get(), std::memory_order_release);
  return link.load();
}

Pick Choice::pick(const Request& request, Launch& launch) { return walk(request, launch, true); }

Pick Choice::walk(const Request& request, Launch& launch, bool build) {
  const frontend::Inputs inputs = request.inputs();
  std::exception_ptr first_error;
  std::vector<std::shared_ptr<Binary>> refused;
  for (Candidate* candidate = first_; candidate != nullptr;) {
    const Verdict verdict = candidate->conditions.check(inputs, launch.shape);
    if (verdict.is_empty()) return {candidate};
    if (verdict.failed != nullptr) {
      if (!first_error) first_error = explain(verdict, site_.program.definition, candidate->config, inputs);
      candidate = successor(*candidate, verdict.failed->depth);
      continue;
    }
    if (!build) return {candidate};

    const Instance& instance = candidate->instance(request);
    if (instance.can_run(launch.shape.geometry)) {
      launch.point_at(request.arguments);
      instance.packing.apply(inputs, launch);
      // Now that some config works, the others' refusals are no sign of bad input.
      for (const auto& binary : refused) save(site_.program, *binary);
      return {candidate, &instance};
    }
    // A compile error says more than a `require` that ruled out an earlier config.
    const bool first_refusal = instance.function == nullptr && refused.empty();
    if (!first_error || first_refusal) first_error = explain(*candidate, instance, launch.shape.geometry);
    if (instance.function == nullptr) refused.push_back(instance.binary);
    Candidate* next = successor(*candidate, candidate->successors.size() - 1);
    if (refused.size() == max_failed_compiles) break;
    if (next != nullptr && first_refusal && instance.binary->unsaved &&
        fails_for_all(*candidate, *instance.binary, request))
      break;
    candidate = next;
  }
  std::rethrow_exception(first_error);
}

}  // namespace hone::dispatch
