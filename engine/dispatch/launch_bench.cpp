#include "engine/dispatch/launch_bench.h"

#include <chrono>
#include <numeric>

#include "backends/out_of_memory.h"
#include "engine/dispatch/checks.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/dispatch/padding.h"

namespace hone::dispatch {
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

/// A call holds a whole geometry, so a kernel whose grid reads `occupancy` is loaded here too, for a moment.
Result complete_grid(const Candidate& candidate, const Binary& binary, const Request& request,
                     LaunchGeometry& geometry) {
  if (!candidate.conditions.reads_occupancy()) return {};
  try {
    std::string reason;
    const auto function = candidate.overload.backend.load(*binary.content.artifact);
    return candidate.fits(*function, request.inputs(), geometry, &reason)
               ? Result()
               : Result{Status::does_not_fit, reason};
  } catch (const ArgumentError& error) {
    return {Status::does_not_fit, error.what()};
  } catch (const backend::OutOfMemory&) {
    throw;
  } catch (const DeviceError& error) {
    return {Status::crashed, error.what()};
  }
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

LaunchBench::LaunchBench(Overload& overload, const Request& request, SnapshotSource snapshot,
                         const std::stop_token& stop, Data data)
    : overload_(overload),
      request_(request),
      runtime_(*overload.program.runtime),
      definition_(overload.program.definition),
      checks_(request.overrides.checks.get()),
      data_(data),
      place_(overload),
      stop_(stop),
      on_stop_(stop, [this] { place_.interrupt(); }),
      source_(std::move(snapshot)) {
  Launch launch;
  Request affordable = request;
  affordable.max_scratch = overload.backend.free_memory();
  affordable.scratch_failure = std::make_exception_ptr(
      trial::Unavailable("the device has too little memory for any config's scratch"));
  const LaunchTarget target = overload.defaults->pick(affordable, launch);
  if (target.compiled == nullptr) throw trial::Unavailable("the grid is empty");
  default_point_ = target.candidate->point;
  default_config_ = target;
  tensors_ = tensors_of(definition_, *target.compiled, request);
  mark_padding(tensors_, target, request);
  if (checks_ == nullptr) {
    reference_ = call_of(target, request, launch);
    reference_name_ = to_string(target.candidate->config);
  } else if (checks_->reference) {
    build_reference(*checks_);
  }
  // On a GPU the tensors are copied later, while the candidates compile.
  if (!overlaps()) attach();
}

void LaunchBench::attach() {
  snapshot_ = source_(tensors_);
  // Without a worker, such a pointer reaches the caller's memory, as the caller has chosen.
  if (reference_ && runtime_.settings.isolate)
    refuse_hidden_pointers(overload_.device, *reference_, *snapshot_);
  runner_ = &place_.attach(snapshot_);
}

void LaunchBench::build_reference(const Checks& checks) {
  std::vector<ArgumentData> arguments(request_.arguments.begin(), request_.arguments.end());
  const Overrides overrides = checks.overrides_on(overload_.device);
  Launch launch;
  const LaunchTarget target = checks.reference->prepare(arguments, 0, overrides, launch);
  Program& program = checks.reference->program();
  reference_name_ = program.name();
  if (target.compiled == nullptr) throw trial::Unavailable("the reference's grid is empty");
  const Request request{arguments, overrides};
  reference_ = call_of(target, request, launch);
  if (program.body) {
    for (auto& kernel : LaunchList(*target.candidate, request).programs()) provenance_.add(std::move(kernel));
    return;
  }
  // An op has no folders of its own to name the reference's headers by.
  if (overload_.body) return provenance_.add(program.shared_from_this());

  const Binary& binary = *target.compiled->binary;
  const cache::FileChecker files(binary.query.folders);
  for (const cache::Dependency& file : binary.manifest) {
    if (file.base == cache::Dependency::Base::system) continue;
    cache::add_dependency(manifest_, overload_.program.folders(overload_.device), files.locate(file),
                          file.content);
  }
}

Result LaunchBench::build(const tune::Point& point) {
  const Candidate candidate(overload_, frontend::config_at(definition_, point));
  try {
    return overload_.body ? build_op(point, candidate) : build_kernel(point, candidate);
  } catch (const worker::CompileDisturbed& error) {
    return postpone(point, {Status::crashed, error.what()}, 0);
  } catch (const backend::OutOfMemory& error) {
    return postpone(point, {Status::does_not_fit, error.what()}, 0);
  }
}

Result LaunchBench::build_kernel(const tune::Point& point, const Candidate& candidate) {
  LaunchGeometry geometry;
  candidate.conditions.check(request_.inputs(), geometry);
  CompiledKernel compiled;
  try {
    compiled = candidate.build(request_, {.stop = stop_});
  } catch (const ArgumentError& error) {
    return {Status::does_not_fit, error.what()};
  }
  if (stop_.stop_requested()) throw trial::Unavailable("the engine is closing");
  Binary& binary = *compiled.binary;
  save(overload_.program, binary);
  // Other hosts will find this tuning's record, and then need its binaries.
  runtime_.cache.share(binary.query);
  Result fitting = binary.compiled() ? complete_grid(candidate, binary, request_, geometry) : Result();
  const std::lock_guard lock(mutex_);
  cache::merge(manifest_, binary.manifest);
  if (!fitting.ok()) return fitting;
  if (!binary.compiled()) {
    using Failure = worker::Compiled::Failure;
    return {binary.failure == Failure::timed_out ? Status::timed_out
            : binary.failure == Failure::crashed ? Status::crashed
                                                 : Status::compile_failed,
            diagnostics_of(overload_.program, binary)};
  }
  calls_[point] = call_of(definition_, compiled, request_, geometry);
  return {};
}

Result LaunchBench::build_op(const tune::Point& point, const Candidate& config) {
  LaunchList list(config, request_);
  provenance_.add(config.config, list, request_);
  note_names(list);
  std::vector<std::shared_ptr<Binary>> refused;
  const std::exception_ptr failure = list.prepare(refused);
  if (stop_.stop_requested()) throw trial::Unavailable("the engine is closing");
  for (const auto& binary : refused) save(overload_.program, *binary);
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const CompileError& error) {
    return {Status::compile_failed, error.what()};
  } catch (const Error& error) {
    return {Status::does_not_fit, error.what()};
  }
  trial::Call call = list.call();
  const std::lock_guard lock(mutex_);
  calls_[point] = std::move(call);
  return {};
}

void LaunchBench::note_names(const LaunchList& list) {
  const std::lock_guard lock(mutex_);
  names_used_.insert(list.names_read().begin(), list.names_read().end());
  for (const auto& kernel : list.programs()) {
    for (const frontend::Directive& tunable : kernel->definition.tunables)
      names_used_.insert(tunable.subject);
  }
}

void LaunchBench::warn_of_idle_tunables() const {
  if (!overload_.body) return;
  for (const frontend::Directive& tunable : definition_.tunables) {
    const std::string& name = tunable.subject;
    if (names_used_.contains(name) || definition_.directives_read(name)) continue;
    overload_.program.warn_once(name,
                                fmt::format("'{}' is tuned in vain: the body never reads it, and none of its "
                                            "kernels has a tunable of that name",
                                            name));
  }
}

void LaunchBench::begin_trials(double seconds) {
  if (runner_ == nullptr) attach();
  has_begun_ = true;
  if (!reference_) return;
  const double start = now();
  place_.hurry(seconds);
  const trial::Outcome outcome = runner_->set_reference(*reference_);
  place_.hurry(INFINITY);
  const std::string subject =
      (checks_ != nullptr ? "its reference, " : "its default config, ") + reference_name_;
  if (outcome.is_overrun && data_ == Data::given) {
    throw Overrun(fmt::format(
        "{}: {}, writes outside its tensors: in a trial on copies, {}. Check the sizes that it is given, and "
        "any 'extent'",
        overload_.program.name(), subject, outcome.detail));
  }
  if (outcome.is_overrun) throw SeededOverrun(outcome.detail);
  if (outcome.status != trial::Outcome::Status::ok) {
    throw trial::Unavailable(
        fmt::format("the reference, {}, failed in a trial: {}", reference_name_, outcome.detail));
  }
  baseline_ = {snapshot_, default_config_, outcome.changed_nothing, outcome.variety, now() - start};
  if (data_ != Data::given) return;
  // Only a worker outlives what values outside the reference's domain may do.
  if (runtime_.settings.isolate) {
    place_.hurry(baseline_->patience());
    baseline_->seeks_extremes = runner_->probe_ends().seeks_extremes;
    place_.hurry(INFINITY);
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
  if (point == default_point_)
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
  const bool is_reference = checks_ == nullptr && point == default_point_;
  Result result = reference_ && !is_reference ? result_of(point, runner_->check(call_at(point))) : Result();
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

cache::Manifest LaunchBench::user_headers() const {
  cache::Manifest manifest = manifest_;
  std::erase_if(manifest,
                [](const cache::Dependency& file) { return file.base == cache::Dependency::Base::system; });
  return manifest;
}

const trial::Call& LaunchBench::call_at(const tune::Point& point) {
  const std::lock_guard lock(mutex_);
  return calls_.at(point);
}

}  // namespace hone::dispatch
