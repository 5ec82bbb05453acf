#include "engine/launch_tuning/tuning.h"

#include "backends/diagnostics.h"
#include "engine/dispatch/checks.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/launch_tuning/checked_shape.h"
#include "engine/launch_tuning/head_start.h"
#include "engine/launch_tuning/history.h"
#include "engine/launch_tuning/progress.h"
#include "engine/launch_tuning/seeded_check.h"
#include "engine/tune/tuner.h"

namespace hone::detail {
namespace {

/// Enough of a failure's cause to act on; a record holds hundreds.
constexpr std::size_t max_detail_bytes = 1000;

/// A compiler's warnings must not crowd out its error.
std::string shortened_detail(const tune::Trial& trial) {
  std::string_view detail = trial.detail;
  if (trial.status == tune::Status::compile_failed && detail.size() > max_detail_bytes)
    detail.remove_prefix(static_cast<std::size_t>(backend::first_error(detail).data() - detail.data()));
  return std::string(detail.substr(0, max_detail_bytes));
}

std::vector<tune::Trial> trials_of(const frontend::Definition& definition, const stored::Record& record) {
  std::vector<tune::Trial> trials;
  for (const stored::Trial& trial : record.trials) {
    if (auto point = point_of(definition, trial.config))
      trials.push_back({std::move(*point), trial.status, trial.detail, trial.time_us});
  }
  return trials;
}

Search::Problem problem_of(const Overload& overload, const Request& request, const TuningInput& input) {
  const frontend::Definition& definition = overload.program.definition;
  Search::Problem problem{.trials = overload.program.runtime->settings.tune_trials, .seed = input.seed};
  for (const frontend::Directive& tunable : definition.tunables) {
    Search::Dimension& dimension = problem.dimensions.emplace_back(Search::Dimension{tunable.subject});
    if (tunable.element) dimension.name += fmt::format("[{}]", *tunable.element);
    for (const frontend::Literal& literal : tunable.values) dimension.values.push_back(literal.value);
  }
  problem.rules_out = [&](const tune::Point& point) { return overload.rules_out(point, request); };
  for (const RecordPointer& record : input.related) {
    std::vector<tune::Point>& ranking = problem.related.emplace_back();
    for (tune::Trial& trial : trials_of(definition, *record)) {
      if (trial.status == tune::Status::ok) ranking.push_back(std::move(trial.point));
    }
  }
  return problem;
}

std::vector<std::string> inputs_of(const Overload& overload, const Request& request) {
  const frontend::Definition& definition = overload.program.definition;
  std::vector<std::string> lines;
  lines.reserve(definition.host.defines.size());
  for (const std::string& define : definition.host.defines) lines.push_back("define " + define);
  for (const std::string& flag : overload.program.flags) lines.push_back("flag " + flag);
  for (const std::string& directive : definition.host.directives) lines.push_back("directive " + directive);
  for (const frontend::Directive& option : definition.options) {
    lines.push_back(
        fmt::format("option {} = {}", option.subject, to_cpp(overload.scope.values.at(option.subject))));
  }
  const Checks* checks = request.overrides.checks.get();
  if (checks != nullptr && checks->reference)
    lines.push_back("reference " + checks->reference->program().name());
  if (checks != nullptr && checks->verifier) lines.push_back("verifier " + checks->verifier_name);
  return lines;
}

}  // namespace

Tuned tune(const TrialContext& context, const TuningInput& input) {
  const Overload& overload = context.overload;
  const Request& request = context.request;
  const frontend::Definition& definition = overload.program.definition;
  Runtime& runtime = *overload.program.runtime;
  const Settings& settings = runtime.settings;
  ProgressReport progress(runtime, overload.program.name(), overload.device, context.pace == nullptr);
  History history(definition, input.earlier.get());
  // Whatever ends the tuning also ends the compiles that other threads make for it.
  std::stop_source ending;
  const std::stop_callback on_stop(context.stop, [&] { ending.request_stop(); });
  const cache::Heartbeat heartbeat([&] {
    try {
      if (settings.on_wait && context.pace == nullptr) settings.on_wait();
    } catch (...) {
      ending.request_stop();
      throw;
    }
  });
  TrialContext until_end = context;
  until_end.stop = ending.get_token();
  tune::Job job{
      problem_of(overload, request, input), settings.search, {settings.tune_trials, settings.tune_seconds}};
  const bool is_first = !input.earlier && input.related.empty();
  const HeadStart head_start(until_end, is_first ? tune::whole_space(job) : std::nullopt);
  LaunchBench bench(until_end);
  const tune::Point& default_point = job.default_point = bench.default_point();
  const auto describe = [&](const tune::Trial& trial) {
    Trial described{frontend::config_at(definition, trial.point), trial.status, shortened_detail(trial),
                    trial.time, trial.point == default_point};
    history.complete(trial.point, described);
    return described;
  };

  if (input.earlier) job.earlier = trials_of(definition, *input.earlier);
  const auto note_rejection = [&](const tune::Trial& trial) {
    if (request.overrides.checks && trial.point == default_point && trial.status != tune::Status::ok)
      input.on_default_rejected(trial.detail);
  };
  std::set<tune::Point> tried;
  job.on_trial = [&](const tune::Trial& trial, std::size_t expected) {
    if (context.stop.stop_requested()) throw trial::Unavailable("the trials were interrupted");
    ++runtime.trials;
    cache::Heartbeat::beat();
    tried.insert(trial.point);
    history.add(trial.point, bench);
    note_rejection(trial);
    progress.add(describe(trial), expected);
  };
  tune::Outcome outcome = tune::tune(job, bench);
  if (outcome.is_complete && !input.earlier) overload.workload.warn_of_idle_tunables(bench.dependencies());

  using End = stored::Record::End;
  Tuned tuned{{.label = overload.program.label(overload.scope.types, overload.info.model),
               .end = outcome.is_complete       ? End::complete
                      : outcome.ran_out_of_time ? End::out_of_time
                                                : End::out_of_trials,
               .budget_trials = std::max<std::uint64_t>(settings.tune_trials, outcome.trials.size()),
               .budget_seconds = settings.tune_seconds}};
  tuned.record.source = definition.file.whole;
  tuned.record.inputs = inputs_of(overload, request);
  tuned.manifest = bench.dependencies().finish(tuned.record, input.earlier.get());
  // The configs that are not built again may have read other headers.
  cache::merge(tuned.manifest, input.earlier_manifest);
  const auto note_if_postponed = [&](const tune::Point& point, std::optional<std::uint64_t> bytes) {
    if (!bytes) return;
    tuned.postponed.insert(frontend::config_at(definition, point).to_json());
    tuned.record.wanted_memory = std::min(*bytes, tuned.record.wanted_memory.value_or(*bytes));
  };
  for (const tune::Point& point : tried) note_if_postponed(point, bench.postponed(point));
  const std::vector<Quantity> fields = struct_fields(bench.default_config(), request);

  // Those that have passed at other sizes, and do not win here, wait for these checks until a launch needs
  // them.
  const std::vector<tune::Point> proven =
      job.problem.related.empty() || overload.has_checks || definition.is_right_at_any_shape
          ? std::vector<tune::Point>()
          : job.problem.related[0];
  std::set<tune::Point> uncertified;
  bool is_idle = bench.baseline() && bench.baseline()->is_idle();
  const auto check_again = [&](SeededCheck& seeded) {
    is_idle &= seeded.changed_nothing();
    bool has_winner = false;
    for (tune::Trial& trial : outcome.trials) {
      if (trial.status != tune::Status::ok || !tried.contains(trial.point)) continue;
      if (has_winner && std::ranges::count(proven, trial.point) != 0) {
        uncertified.insert(trial.point);
        continue;
      }
      cache::Heartbeat::beat();
      tune::Result result = seeded.check(trial.point);
      has_winner |= result.ok();
      if (result.ok()) continue;
      trial = {trial.point, result.status, std::move(result.detail)};
      note_if_postponed(trial.point, seeded.postponed(trial.point));
      note_rejection(trial);
    }
    tune::sort_by_rank(outcome.trials);
  };
  if (const auto& baseline = bench.baseline()) SeededCheck::for_each(until_end, *baseline, check_again);
  if (is_idle && (request.overrides.present & Overrides::needs_change) != 0)
    throw NothingToCheck("the default config changes nothing");
  // Any config would have passed, so each is checked before it serves other data.
  if (is_idle) uncertified = tried;

  if (input.earlier) {
    tuned.record.certificates = input.earlier->certificates;
    tuned.record.works = input.earlier->works;
    tuned.record.is_from_first_release = input.earlier->is_from_first_release;
  }
  for (const tune::Trial& trial : outcome.trials) {
    const Trial described = describe(trial);
    const stored::Trial& kept = tuned.record.trials.emplace_back(stored::Trial{
        described.config.to_json(), trial.status, described.detail, trial.time, described.is_default,
        described.order, described.seconds, described.bytes, described.resources});
    if (trial.status != tune::Status::ok || !tried.contains(trial.point) || uncertified.contains(trial.point))
      continue;
    note_pass(tuned.record, kept.config, checked_shape(overload, trial.point, request, fields));
    if (const auto work = overload.workload.work_of(overload, trial.point, request))
      tuned.record.add_work(*work);
  }
  if (!tuned.record.has_winner() && !request.overrides.checks) {
    throw trial::Unavailable("the default config failed while it was timed: " +
                             outcome.trials.front().detail);
  }
  progress.finish(tuned.record.has_winner() ? std::optional(describe(outcome.trials.front())) : std::nullopt);
  return tuned;
}

}  // namespace hone::detail
