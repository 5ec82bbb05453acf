#include "engine/dispatch/tuning.h"

#include "cache/io/heartbeat.h"
#include "engine/dispatch/checks.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/dispatch/launch_bench.h"
#include "engine/dispatch/progress.h"
#include "engine/dispatch/seeded_check.h"
#include "engine/tune/tuner.h"

namespace hone::dispatch {
namespace {

/// Enough of a failure's cause to act on; a record holds hundreds.
constexpr std::size_t max_detail_bytes = 1000;

std::vector<tune::Trial> trials_of(const frontend::Definition& definition, const stored::Record& record) {
  std::vector<tune::Trial> trials;
  for (const stored::Trial& trial : record.trials) {
    if (auto point = point_of(definition, trial))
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

stored::Record for_storing(stored::Record record, const std::set<std::string>& postponed) {
  std::erase_if(record.trials, [&](const stored::Trial& trial) { return postponed.contains(trial.config); });
  for (stored::Trial& trial : record.trials) {
    if (trial.status != tune::Status::wrong_result) continue;
    trial.detail.resize(std::min({trial.detail.size(), trial.detail.find('\n'), max_detail_bytes}));
    // The first release had the values in the first line.
    if (trial.detail.find(" where the reference has ") != std::string::npos)
      trial.detail = "it disagrees with the reference";
  }
  return record;
}

Tuned tune(Overload& overload, const Request& request, const TuningInput& input) {
  const frontend::Definition& definition = overload.program.definition;
  Runtime& runtime = *overload.program.runtime;
  const Settings& settings = runtime.settings;
  ProgressReport progress(runtime, overload.program.name(), overload.device, !input.stop.stop_possible());
  // Whatever ends the tuning also ends the compiles that other threads make for it.
  std::stop_source ending;
  const std::stop_callback on_stop(input.stop, [&] { ending.request_stop(); });
  const cache::Heartbeat heartbeat([&] {
    try {
      if (settings.on_wait && !input.stop.stop_possible()) settings.on_wait();
    } catch (...) {
      ending.request_stop();
      throw;
    }
  });
  auto bench = std::make_unique<LaunchBench>(overload, request, input.snapshot, ending.get_token());
  const tune::Point default_point = bench->default_point();
  const auto describe = [&](const tune::Trial& trial) {
    return Trial{frontend::config_at(definition, trial.point), trial.status,
                 trial.detail.substr(0, max_detail_bytes), trial.time, trial.point == default_point};
  };

  tune::Job job{problem_of(overload, request, input),
                settings.search,
                {settings.tune_trials, settings.tune_seconds},
                default_point};
  if (input.earlier) job.earlier = trials_of(definition, *input.earlier);
  const auto note_rejection = [&](const tune::Trial& trial) {
    if (request.overrides.checks && trial.point == default_point && trial.status != tune::Status::ok)
      input.on_default_rejected(trial.detail);
  };
  std::set<tune::Point> tried;
  job.on_trial = [&](const tune::Trial& trial, std::size_t expected) {
    if (input.stop.stop_requested()) throw trial::Unavailable("the engine is closing");
    ++runtime.trials;
    cache::Heartbeat::beat();
    tried.insert(trial.point);
    note_rejection(trial);
    progress.add(describe(trial), expected);
  };
  tune::Outcome outcome = tune::tune(job, *bench);
  if (outcome.is_complete && !input.earlier) bench->warn_of_idle_tunables();

  using End = stored::Record::End;
  Tuned tuned{{.label = overload.program.label(overload.scope.types, overload.info.model),
               .end = outcome.is_complete       ? End::complete
                      : outcome.ran_out_of_time ? End::out_of_time
                                                : End::out_of_trials,
               .budget_trials = std::max<std::uint64_t>(settings.tune_trials, outcome.trials.size()),
               .budget_seconds = settings.tune_seconds},
              bench->user_headers()};
  tuned.record.source = definition.file.whole;
  tuned.record.inputs = inputs_of(overload, request);
  tuned.record.dependencies = bench->dependencies().finish(input.earlier.get());
  tuned.record.works = bench->dependencies().works();
  // The configs that are not built again may have read other headers.
  cache::merge(tuned.manifest, input.earlier_manifest);
  const auto note_if_postponed = [&](const tune::Point& point, std::optional<std::uint64_t> bytes) {
    if (!bytes) return;
    tuned.postponed.insert(frontend::config_at(definition, point).to_json());
    tuned.record.wanted_memory = std::min(*bytes, tuned.record.wanted_memory.value_or(*bytes));
  };
  for (const tune::Point& point : tried) note_if_postponed(point, bench->postponed(point));
  const std::optional<Baseline> baseline = bench->baseline();
  // Its copies make room for the seeded ones.
  bench.reset();

  const auto check_again = [&](SeededCheck& seeded) {
    for (tune::Trial& trial : outcome.trials) {
      if (trial.status != tune::Status::ok || !tried.contains(trial.point)) continue;
      cache::Heartbeat::beat();
      tune::Result result = seeded.check(trial.point);
      if (result.ok()) continue;
      trial = {trial.point, result.status, std::move(result.detail)};
      note_if_postponed(trial.point, seeded.postponed(trial.point));
      note_rejection(trial);
    }
    tune::sort_by_rank(outcome.trials);
  };
  if (baseline) SeededCheck::for_each(overload, request, *baseline, ending.get_token(), check_again);

  for (const tune::Trial& trial : outcome.trials) {
    const Trial described = describe(trial);
    const stored::Trial& kept = tuned.record.trials.emplace_back(stored::Trial{
        described.config.to_json(), trial.status, described.detail, trial.time, described.is_default});
    const bool is_checked = tried.contains(trial.point) || input.earlier->has_checked(kept);
    if (trial.status == tune::Status::ok && is_checked) tuned.record.add_checked(kept);
  }
  if (!tuned.record.has_winner() && !request.overrides.checks) {
    throw trial::Unavailable("the default config failed while it was timed: " +
                             outcome.trials.front().detail);
  }
  progress.finish(tuned.record.has_winner() ? std::optional(describe(outcome.trials.front())) : std::nullopt);
  return tuned;
}

double measure(const LaunchTarget& target, const Request& request, const Launch& launch) {
  if (target.compiled == nullptr) return 0;
  const Overload& overload = target.candidate->overload;
  const frontend::Definition& definition = overload.program.definition;
  const backend::StreamHandle stream = request.overrides.stream.handle();
  const bool cold = overload.program.runtime->settings.cold_l2;
  const cache::Heartbeat heartbeat(overload.program.runtime->settings.on_wait);
  try {
    if (overload.backend.is_capturing(stream)) throw trial::Unavailable("its stream is being captured");
    TrialRunner place(overload);
    trial::Runner& runner =
        place.attach(take_snapshot(overload, tensors_of(definition, *target.compiled, request), stream));
    const trial::Call call = call_of(target, request, launch);
    trial::Outcome outcome = runner.time(call, 2, cold);
    if (outcome.is_overrun) {
      throw Overrun(
          fmt::format("{} writes outside its tensors: in a run on copies, {}. Check the sizes that it "
                      "is given, and any 'extent'",
                      overload.program.name(), outcome.detail));
    }
    // About a twentieth of a second in all.
    if (!outcome.times.empty())
      outcome = runner.time(call, static_cast<int>(std::clamp(5e4 / outcome.times[1], 1.0, 25.0)), cold);
    if (outcome.times.empty()) throw trial::Unavailable(outcome.detail);
    return tune::median(outcome.times);
  } catch (const trial::Unavailable& unavailable) {
    throw DeviceError(fmt::format("{} cannot be measured: {}", overload.program.name(), unavailable.what()));
  }
}

}  // namespace hone::dispatch
