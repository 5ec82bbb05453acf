#include "engine/dispatch/tuning.h"

#include <chrono>

#include "engine/dispatch/trial_calls.h"
#include "engine/tune/tuner.h"

namespace hone::dispatch {
namespace {

using tune::Result;
using tune::Status;

/// Enough of a failure's cause to act on; a record holds hundreds.
constexpr std::size_t max_detail_bytes = 1000;

Result result_of(trial::Outcome outcome) {
  using From = trial::Outcome::Status;
  const Status status = outcome.status == From::ok             ? Status::ok
                        : outcome.status == From::does_not_fit ? Status::does_not_fit
                        : outcome.status == From::wrong_result ? Status::wrong_result
                        : outcome.status == From::crashed      ? Status::crashed
                                                               : Status::timed_out;
  return {status, std::move(outcome.detail), std::move(outcome.times)};
}

class LaunchBench final : public tune::Bench {
 public:
  LaunchBench(Site& site, const Request& request)
      : site_(site),
        request_(request),
        runtime_(*site.program.runtime),
        definition_(site.program.definition),
        runner_(runtime_.workers.open_runner(site.device)) {
    Launch launch;
    const Pick pick = site.defaults->pick(request, launch);
    if (pick.instance == nullptr) throw trial::Unavailable("the grid is empty");
    default_ = pick;
    reference_ = call_of(definition_, *pick.instance, request, launch.shape.geometry);
  }

  Result build(const tune::Point& point) override {
    const Candidate candidate(site_, frontend::config_at(definition_, point));
    Shape shape;
    candidate.conditions.check(request_.inputs(), shape);
    Instance instance;
    try {
      instance = candidate.build(request_);
    } catch (const ArgumentError& error) {
      return {Status::does_not_fit, error.what()};
    }
    Binary& binary = *instance.binary;
    save(site_.program, binary);
    const std::lock_guard lock(mutex_);
    cache::merge(manifest_, binary.manifest);
    if (!binary.compiled()) {
      return {
          binary.failure == worker::Compiled::Failure::timed_out ? Status::timed_out : Status::compile_failed,
          diagnostics_of(site_.program, binary)};
    }
    calls_[point] = call_of(definition_, instance, request_, shape.geometry);
    return {};
  }

  int builders() const override { return runtime_.workers.compilers(); }
  bool overlaps() const override { return site_.device.is_cuda(); }

  Result check(const tune::Point& point) override {
    if (!has_reference_) set_reference();
    return point == default_.candidate->point ? Result() : result_of(runner_->check(call_at(point)));
  }
  Result time(const tune::Point& point, int runs) override {
    return result_of(runner_->time(call_at(point), runs));
  }
  double now() const override {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  /// Copies the caller's tensors.
  void take_snapshot() {
    runner_->attach(trial::Snapshot::take(site_.backend,
                                          tensors_of(definition_, *default_.instance, request_),
                                          request_.overrides.stream.handle(), 0));
  }

  /// Without the compiler's own headers, for which its build stands.
  cache::Manifest user_headers() const {
    cache::Manifest manifest = manifest_;
    std::erase_if(manifest,
                  [](const cache::Dependency& file) { return file.base == cache::Dependency::Base::system; });
    return manifest;
  }

 private:
  void set_reference() {
    const trial::Outcome outcome = runner_->set_reference(reference_);
    if (outcome.status != trial::Outcome::Status::ok) {
      throw trial::Unavailable(fmt::format("the reference, {}, failed in a trial: {}",
                                           to_string(default_.candidate->config), outcome.detail));
    }
    has_reference_ = true;
  }

  const trial::Call& call_at(const tune::Point& point) {
    const std::lock_guard lock(mutex_);
    return calls_.at(point);
  }

  Site& site_;
  const Request& request_;
  Runtime& runtime_;
  const frontend::Definition& definition_;
  std::unique_ptr<worker::RemoteRunner> runner_;
  Pick default_;
  trial::Call reference_;
  bool has_reference_ = false;

  std::mutex mutex_;
  std::map<tune::Point, trial::Call> calls_;
  cache::Manifest manifest_;
};

}  // namespace

Tuned tune(Site& site, const Request& request) {
  const frontend::Definition& definition = site.program.definition;
  LaunchBench bench(site, request);
  bench.take_snapshot();
  const tune::Space space{site.space.sizes, [&](const tune::Point& point) -> std::optional<std::size_t> {
                            const Conditions conditions = site.conditions_at(point);
                            Shape shape;
                            const Verdict verdict = conditions.check(request.inputs(), shape);
                            return verdict.failed != nullptr ? std::optional(verdict.failed->depth)
                                                             : std::nullopt;
                          }};
  const std::vector<tune::Trial> trials = tune::tune(space, bench);
  site.program.runtime->trials += trials.size();
  Tuned tuned{{site.program.label(site.scope.types, site.backend.info().model)}, bench.user_headers()};
  for (const tune::Trial& trial : trials) {
    tuned.record.trials.push_back({frontend::config_at(definition, trial.point).to_json(), trial.status,
                                   trial.detail.substr(0, max_detail_bytes), trial.time});
  }
  return tuned;
}

double measure(const Pick& pick, const Request& request, const Launch& launch) {
  if (pick.instance == nullptr) return 0;
  const Site& site = pick.candidate->site;
  const frontend::Definition& definition = site.program.definition;
  try {
    const auto runner = site.program.runtime->workers.open_runner(site.device);
    if (site.backend.is_capturing(request.overrides.stream.handle()))
      throw trial::Unavailable("its stream is being captured");
    runner->attach(trial::Snapshot::take(site.backend, tensors_of(definition, *pick.instance, request),
                                         request.overrides.stream.handle(), 0));
    const trial::Call call = call_of(definition, *pick.instance, request, launch.shape.geometry);
    trial::Outcome outcome = runner->time(call, 2);
    // About a twentieth of a second in all.
    if (!outcome.times.empty())
      outcome = runner->time(call, static_cast<int>(std::clamp(5e4 / outcome.times[1], 1.0, 25.0)));
    if (outcome.times.empty()) throw trial::Unavailable(outcome.detail);
    return tune::median(outcome.times);
  } catch (const trial::Unavailable& unavailable) {
    throw DeviceError(fmt::format("{} cannot be measured: {}", site.program.name(), unavailable.what()));
  }
}

}  // namespace hone::dispatch
