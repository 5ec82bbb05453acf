#include "engine/launch_tuning/launch_bench.h"

#include <chrono>
#include <numeric>

#include "backends/out_of_memory.h"
#include "engine/dispatch/checks.h"
#include "engine/launch_tuning/hidden_pointers.h"
#include "engine/launch_tuning/padding.h"
#include "engine/launch_tuning/variable_tensors.h"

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

/// `given` is the argument's own dtype.
Tensor view_of(const trial::TensorSpec& spec, DType given, const void* data) {
  if (is_complex(given)) {
    std::vector<std::int64_t> strides(spec.strides.begin(), spec.strides.end() - 1);
    for (std::int64_t& stride : strides) stride /= 2;
    return {data, given, std::span(spec.shape).first(strides.size()), strides};
  }
  if (spec.dtype != DType::opaque) return {data, spec.dtype, spec.shape, spec.strides};
  std::vector<std::int64_t> shape = spec.shape;
  std::vector<std::int64_t> strides = spec.strides;
  for (std::int64_t& stride : strides) stride *= spec.item_size;
  shape.push_back(spec.item_size);
  strides.push_back(1);
  return {data, DType::u8, shape, strides};
}

}  // namespace

LaunchBench::LaunchBench(TrialContext context, const Baseline* earlier, std::vector<trial::Seed> seeds)
    : context_(std::move(context)),
      overload_(context_.overload),
      runtime_(*overload_.program.runtime),
      checks_(context_.request.overrides.checks.get()),
      earlier_(earlier),
      seeds_(std::move(seeds)),
      runner_(earlier != nullptr ? earlier->runner
                                 : std::make_shared<TrialRunner>(overload_, context_.stop, context_.pace)),
      dependencies_(overload_.program, overload_.device),
      reference_(context_.build_reference(context_.overload, context_.request, dependencies_)),
      tensors_(tensors_of(reference_.default_config, context_.request)) {
  if (earlier_ != nullptr || context_.snapshot)
    keep_variables_of(earlier_ != nullptr ? earlier_->layout() : context_.snapshot->layout());
  if (reference_.call) bind_variables(*reference_.call, tensors_);
  if (earlier_ == nullptr) mark_padding(tensors_, reference_.default_config, context_.request);
  // On a GPU the tensors are copied later, while the candidates compile.
  if (!overlaps()) attach();
}

/// Which variables need a copy may have changed since the tensors were copied.
void LaunchBench::keep_variables_of(const trial::Layout& layout) {
  std::erase_if(tensors_, [](const trial::TensorSpec& tensor) { return !tensor.variable.empty(); });
  for (const trial::Placed& tensor : layout.tensors) {
    if (!tensor.spec.variable.empty()) tensors_.push_back(tensor.spec);
  }
}

void LaunchBench::attach() {
  is_attached_ = true;
  if (earlier_ != nullptr) return runner_->seed(seeds_);
  const std::shared_ptr<trial::Snapshot> snapshot =
      context_.snapshot ? context_.snapshot : take_snapshot(overload_, context_.request, tensors_);
  snapshot->set_padding(tensors_);
  // A caller who tunes nothing has not chosen to have the kernel run more often than it is launched.
  if (context_.build_variant)
    refuse_hidden_pointers(overload_.device, context_.build_variant(0, context_.request).call, *snapshot);
  // Without a worker, such a pointer reaches the caller's memory, as the caller has chosen.
  if (reference_.call && runtime_.settings.isolate)
    refuse_hidden_pointers(overload_.device, *reference_.call, *snapshot);
  runner_->attach(snapshot);
}

int LaunchBench::builders() const {
  const int cores = runtime_.workers.compilers();
  return context_.pace != nullptr ? std::max(cores / 2, 1) : cores;
}

Result LaunchBench::build(const tune::Point& point) try {
  // On the CPU, a compile takes one core of the device.
  Pace* pace = overlaps() ? nullptr : context_.pace;
  if (pace != nullptr) pace->pause(context_.stop);
  const auto began = std::chrono::steady_clock::now();
  BuiltTrial built = context_.build_variant
                         ? context_.build_variant(point[0], context_.request)
                         : overload_.workload.build_trial(Candidate(overload_, overload_.config_at(point)),
                                                          context_.request, dependencies_, context_.stop);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
  if (pace != nullptr) pace->charge(elapsed.count() / overload_.info.processors);
  if (context_.stop.stop_requested()) throw trial::Unavailable("the trials were interrupted");
  if (const std::string variable = bind_variables(built.call, tensors_); !variable.empty()) {
    return {Status::wrong_result,
            fmt::format("it writes the variable '{}', and the default config does not", variable)};
  }
  const std::lock_guard lock(mutex_);
  if (built.result.ok()) calls_[point] = std::move(built.call);
  return built.result;
} catch (const worker::CompileDisturbed& error) {
  return postpone(point, {Status::crashed, error.what()}, 0);
} catch (const NotCachedError& error) {
  // No amount of memory will bring a binary that a bundle lacks.
  return postpone(point, {Status::compile_failed, error.what()}, UINT64_MAX);
} catch (const backend::OutOfMemory& error) {
  return postpone(point, {Status::does_not_fit, error.what()}, 0);
}

void LaunchBench::begin_trials() {
  if (!is_attached_) attach();
  has_begun_ = true;
  if (!reference_.call) return;
  const trial::Outcome outcome =
      runner_->run([&](trial::Runner& runner) { return runner.set_reference(*reference_.call); },
                   earlier_ != nullptr ? earlier_->time_limit() : INFINITY);
  const std::string subject =
      (checks_ != nullptr ? "its reference, " : "its default config, ") + reference_.name;
  if (outcome.is_overrun && earlier_ == nullptr) {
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
    if (outcome.is_transient) throw trial::Disturbance(reason);
    throw trial::Unavailable(reason);
  }
  baseline_ = {
      runner_,        seeds_, reference_.default_config, outcome.busy.value_or(0), outcome.changed_nothing,
      outcome.variety};
  if (earlier_ != nullptr) return;
  baseline_->dullness = runner_->run(&trial::Runner::survey).dullness;
  probe_ends();
  if (outcome.unwritten.empty()) return;
  overload_.program.warn_once(
      "unwritten",
      fmt::format("{}, leaves part of an output unwritten: {}. Check its grid and the sizes that it "
                  "is given, or remove the 'output' directive",
                  subject, outcome.unwritten));
}

void LaunchBench::probe_ends() {
  // Only a worker outlives what values outside the reference's domain may do.
  if (!runtime_.settings.isolate || !baseline_) return;
  trial::Outcome outcome = runner_->run(&trial::Runner::probe_ends, baseline_->time_limit());
  if (outcome.is_transient) throw trial::Disturbance(outcome.detail);
  baseline_->selected_from = std::move(outcome.selected_from);
}

Result LaunchBench::postpone(const tune::Point& point, Result result, std::uint64_t bytes) {
  // A record in which the default has failed would rule it out.
  if (is_default(point)) throw trial::Disturbance("the default config could not be tried: " + result.detail);
  const std::lock_guard lock(mutex_);
  postponed_[point] = bytes;
  return result;
}

std::optional<std::uint64_t> LaunchBench::postponed(const tune::Point& point) const {
  const std::lock_guard lock(mutex_);
  const auto found = postponed_.find(point);
  return found != postponed_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Resources> LaunchBench::resources(const tune::Point& point) const {
  const auto found = resources_.find(point);
  return found != resources_.end() ? std::optional(found->second) : std::nullopt;
}

Result LaunchBench::run(const tune::Point& point,
                        const std::function<trial::Outcome(trial::Runner&)>& trial) {
  const std::vector<std::uint64_t>& regions = call_at(point).scratch;
  const std::uint64_t scratch = std::accumulate(regions.begin(), regions.end(), std::uint64_t{0});
  const trial::Snapshot& snapshot = *runner_->snapshot();
  // The copies of the tensors need their room too.
  const std::uint64_t wanted = scratch + 2 * snapshot.layout().size;
  if (context_.pace != nullptr && scratch > snapshot.spare())
    return postpone(point, {Status::does_not_fit, "too little memory can be spared for its scratch"},
                    2 * wanted);
  // A config that hangs takes half of the device from the application for as long as it is let.
  trial::Outcome outcome =
      runner_->run(trial, context_.pace != nullptr && baseline_ ? baseline_->time_limit() : INFINITY);
  if (outcome.resources) resources_.try_emplace(point, std::move(*outcome.resources));
  Result result{status_of(outcome.status), std::move(outcome.detail), std::move(outcome.times)};
  return outcome.is_transient ? postpone(point, std::move(result), wanted) : result;
}

Result LaunchBench::check(const tune::Point& point) {
  if (!has_begun_) begin_trials();
  const bool is_reference = checks_ == nullptr && is_default(point);
  Result result = reference_.call && !is_reference
                      ? run(point, [&](trial::Runner& runner) { return runner.check(call_at(point)); })
                      : Result();
  if (!result.ok() || checks_ == nullptr || !checks_->verifier || earlier_ != nullptr) return result;
  return run(point, [&](trial::Runner& runner) {
    return runner.inspect(call_at(point),
                          [this](std::span<const void* const> results) { return verify(results); });
  });
}

bool LaunchBench::verify(std::span<const void* const> results) const {
  std::vector<DType> dtypes;
  for (const ArgumentData& argument : context_.request.arguments) {
    if (is_copied(argument)) dtypes.push_back(argument.type.dtype);
  }
  dtypes.resize(tensors_.size());
  std::map<std::string, Tensor> views;
  for (std::size_t i = 0; i < tensors_.size(); ++i)
    views.emplace(tensors_[i].name, view_of(tensors_[i], dtypes[i], results[i]));
  return checks_->verifier(views);
}

Result LaunchBench::time(const tune::Point& point, int runs) {
  return run(point, [&](trial::Runner& runner) {
    return runner.time(call_at(point), runs, runtime_.settings.cold_l2);
  });
}

double LaunchBench::now() const {
  // Pauses are no part of a budget.
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count() -
         (context_.pace != nullptr ? context_.pace->paused() : 0);
}

const trial::Call& LaunchBench::call_at(const tune::Point& point) {
  const std::lock_guard lock(mutex_);
  return calls_.at(point);
}

}  // namespace hone::detail
