#include "engine/launch_tuning/launch_bench.h"

#include <chrono>
#include <numeric>

#include "backends/out_of_memory.h"
#include "engine/dispatch/checks.h"
#include "engine/launch_tuning/padding.h"

namespace hone::detail {
namespace {

using tune::Result;
using tune::Status;

Status status_of(trial::Outcome::Status status) {
  using From = trial::Outcome::Status;
  return status == From::ok             ? Status::ok
         : status == From::does_not_fit ? Status::does_not_fit
         : status == From::wrong_result ? Status::wrong_result
         : status == From::crashed      ? Status::crashed
                                        : Status::timed_out;
}

Tensor view_of(const trial::TensorSpec& spec, const void* data) {
  if (spec.dtype != DType::opaque) return {data, spec.dtype, spec.shape, spec.strides};
  std::vector<std::int64_t> shape = spec.shape;
  std::vector<std::int64_t> strides = spec.strides;
  for (std::int64_t& stride : strides) stride *= spec.item_size;
  shape.push_back(spec.item_size);
  strides.push_back(1);
  return {data, DType::u8, shape, strides};
}

}  // namespace

LaunchBench::LaunchBench(TrialContext context, Data data)
    : context_(std::move(context)),
      overload_(context_.overload),
      runtime_(*overload_.program.runtime),
      checks_(context_.request.overrides.checks.get()),
      data_(data),
      trial_runner_(overload_),
      on_stop_(context_.stop, [this] { trial_runner_.interrupt(); }),
      dependencies_(overload_.program, overload_.device),
      reference_(context_.build_reference(context_.overload, context_.request, dependencies_)),
      tensors_(tensors_of(reference_.default_config, context_.request)) {
  mark_padding(tensors_, reference_.default_config, context_.request);
  // On a GPU the tensors are copied later, while the candidates compile.
  if (!overlaps()) attach();
}

void LaunchBench::attach() {
  snapshot_ = context_.snapshot(tensors_);
  // Without a worker, such a pointer reaches the caller's memory, as the caller has chosen.
  if (reference_.call && runtime_.settings.isolate)
    refuse_hidden_pointers(overload_.device, *reference_.call, *snapshot_);
  runner_ = &trial_runner_.attach(snapshot_);
}

Result LaunchBench::build(const tune::Point& point) try {
  const Candidate candidate(overload_, overload_.config_at(point));
  BuiltTrial built =
      overload_.workload.build_trial(candidate, context_.request, dependencies_, context_.stop);
  if (context_.stop.stop_requested()) throw trial::Unavailable("the engine is closing");
  const std::lock_guard lock(mutex_);
  if (built.result.ok()) calls_[point] = std::move(built.call);
  return built.result;
} catch (const worker::CompileDisturbed& error) {
  return postpone(point, {Status::crashed, error.what()}, 0);
} catch (const backend::OutOfMemory& error) {
  return postpone(point, {Status::does_not_fit, error.what()}, 0);
}

void LaunchBench::begin_trials(double seconds) {
  if (runner_ == nullptr) attach();
  has_begun_ = true;
  if (!reference_.call) return;
  const double start = now();
  trial_runner_.hurry(seconds);
  const trial::Outcome outcome = runner_->set_reference(*reference_.call);
  trial_runner_.hurry(INFINITY);
  const std::string subject =
      (checks_ != nullptr ? "its reference, " : "its default config, ") + reference_.name;
  if (outcome.is_overrun && data_ == Data::given) {
    throw Overrun(fmt::format(
        "{}: {}, writes outside its tensors: in a trial on copies, {}. Check the sizes that it is given, and "
        "any 'extent'",
        overload_.program.name(), subject, outcome.detail));
  }
  if (outcome.is_overrun) throw SeededOverrun(outcome.detail);
  if (outcome.status != trial::Outcome::Status::ok) {
    const std::string reason =
        fmt::format("the reference, {}, failed in a trial: {}", reference_.name, outcome.detail);
    if (outcome.changed_nothing) throw NothingToCheck(reason);
    throw trial::Unavailable(reason);
  }
  baseline_ = {snapshot_, reference_.default_config, outcome.changed_nothing, outcome.variety, now() - start};
  if (data_ != Data::given) return;
  // Only a worker outlives what values outside the reference's domain may do.
  if (runtime_.settings.isolate) {
    trial_runner_.hurry(baseline_->time_limit());
    baseline_->selected_from = runner_->probe_ends().selected_from;
    trial_runner_.hurry(INFINITY);
  }
  if (outcome.unwritten.empty()) return;
  overload_.program.warn_once(
      "unwritten",
      fmt::format("{}, leaves part of an output unwritten: {}. Check its grid and the sizes that it "
                  "is given, or remove the 'output' directive",
                  subject, outcome.unwritten));
}

Result LaunchBench::postpone(const tune::Point& point, Result result, std::uint64_t bytes) {
  // A record in which the default has failed would rule it out.
  if (point == default_point())
    throw trial::Unavailable("the default config could not be tried: " + result.detail);
  const std::lock_guard lock(mutex_);
  postponed_[point] = bytes;
  return result;
}

std::optional<std::uint64_t> LaunchBench::postponed(const tune::Point& point) const {
  const std::lock_guard lock(mutex_);
  const auto found = postponed_.find(point);
  return found != postponed_.end() ? std::optional(found->second) : std::nullopt;
}

Result LaunchBench::result_of(const tune::Point& point, trial::Outcome outcome) {
  Result result{status_of(outcome.status), std::move(outcome.detail), std::move(outcome.times)};
  if (!outcome.is_transient) return result;
  const std::vector<std::uint64_t>& scratch = call_at(point).scratch;
  // The copies of the tensors need their room too.
  return postpone(
      point, std::move(result),
      std::accumulate(scratch.begin(), scratch.end(), std::uint64_t{2} * snapshot_->layout().size));
}

Result LaunchBench::check(const tune::Point& point) {
  if (!has_begun_) begin_trials();
  const bool is_reference = checks_ == nullptr && point == default_point();
  Result result =
      reference_.call && !is_reference ? result_of(point, runner_->check(call_at(point))) : Result();
  if (!result.ok() || checks_ == nullptr || !checks_->verifier || data_ == Data::seeded) return result;
  return result_of(point, runner_->inspect(call_at(point), [this](std::span<const void* const> results) {
    return verify(results);
  }));
}

bool LaunchBench::verify(std::span<const void* const> results) const {
  std::map<std::string, Tensor> views;
  for (std::size_t i = 0; i < tensors_.size(); ++i)
    views.emplace(tensors_[i].name, view_of(tensors_[i], results[i]));
  return checks_->verifier(views);
}

Result LaunchBench::time(const tune::Point& point, int runs) {
  return result_of(point, runner_->time(call_at(point), runs, runtime_.settings.cold_l2));
}

double LaunchBench::now() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

const trial::Call& LaunchBench::call_at(const tune::Point& point) {
  const std::lock_guard lock(mutex_);
  return calls_.at(point);
}

}  // namespace hone::detail
