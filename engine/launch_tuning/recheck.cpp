#include "engine/launch_tuning/recheck.h"

#include "engine/dispatch/checks.h"
#include "engine/launch_tuning/seeded_check.h"

namespace hone::detail {
namespace {

using tune::Status;

/// Bounds a record, which gains one for each process that begins with other arguments.
constexpr std::size_t max_works = 1024;

bool has_unnamed_verifier(const Request& request) {
  return request.overrides.checks && request.overrides.checks->unnamed_verifier != 0;
}

std::optional<tune::Point> point_if_eligible(const stored::Trial& trial, const Overload& overload,
                                             const Request& request) {
  std::optional<tune::Point> point = point_of(overload.program.definition, trial.config);
  return point && !overload.rules_out(*point, request) ? point : std::nullopt;
}

/// All the checks of a tuning, for one config at a time.
class Rechecker {
 public:
  explicit Rechecker(const TrialContext& context) : context_(context) {
    context_.snapshot = [this, take = context.snapshot](const auto& tensors) {
      return snapshot_ ? snapshot_ : snapshot_ = take(tensors);
    };
  }

  tune::Result examine(const tune::Point& point) {
    if (!bench_) bench_.emplace(context_);
    tune::Result result = bench_->build(point);
    if (result.ok()) result = bench_->check(point);
    // Only a timed run has small values around the tensors.
    if (result.ok()) result = bench_->time(point, 1);
    if (bench_->postponed(point)) throw trial::Unavailable(result.detail);
    if (!result.ok() || !bench_->baseline()) return result;

    const Baseline baseline = *bench_->baseline();
    bench_.reset();
    SeededCheck::for_each(context_, baseline, [&](SeededCheck& seeded) {
      if (result.ok()) result = seeded.check(point);
      if (seeded.postponed(point)) throw trial::Unavailable(result.detail);
    });
    return result;
  }

 private:
  TrialContext context_;
  std::shared_ptr<const trial::Snapshot> snapshot_;
  std::optional<LaunchBench> bench_;
};

/// Goes down the ranking until a config passes. Returns whether one did, and was the first.
bool find_winner(Rechecked& rechecked, Rechecker& rechecker, const Overload& overload,
                 const Request& request) {
  stored::Record& record = rechecked.record;
  bool is_first = true;
  for (stored::Trial& trial : record.trials) {
    const auto point =
        trial.status == Status::ok ? point_if_eligible(trial, overload, request) : std::nullopt;
    if (!point) continue;
    tune::Result result = rechecker.examine(*point);
    // A launch passes over such a config by itself, and other arguments may suit it.
    if (result.status == Status::compile_failed || result.status == Status::does_not_fit) continue;
    if (!result.ok()) {
      trial = {trial.config, result.status, std::move(result.detail), 0, trial.is_default};
      rechecked.is_news = true;
      is_first = false;
      continue;
    }
    rechecked.is_news |= record.add_checked(trial);
    if (const auto work = overload.workload.work_of(overload, *point, request);
        work && std::ranges::count(record.works, *work) == 0) {
      if (record.works.size() >= max_works) record.works.erase(record.works.begin());
      record.works.push_back(*work);
      rechecked.is_news = true;
    }
    break;
  }
  const auto has_failed = [](const stored::Trial& trial) { return trial.status != Status::ok; };
  std::vector<stored::Trial> failures;
  std::ranges::copy_if(record.trials, std::back_inserter(failures), has_failed);
  std::erase_if(record.trials, has_failed);
  record.trials.insert(record.trials.end(), failures.begin(), failures.end());
  return is_first;
}

}  // namespace

bool is_vouched_for(const stored::Record& record, const Overload& overload, const Request& request) {
  if (has_unnamed_verifier(request)) return false;
  for (const stored::Trial& trial : record.trials) {
    const auto point =
        trial.status == Status::ok ? point_if_eligible(trial, overload, request) : std::nullopt;
    if (!point) continue;
    // Without a check of the caller's, the default is what the others are checked against.
    if (trial.is_default && !request.overrides.checks) return true;
    if (!record.has_checked(trial)) return false;
    const auto work = overload.workload.work_of(overload, *point, request);
    return !work || std::ranges::count(record.works, *work) != 0;
  }
  return true;
}

RecordPointer with_checks(stored::Record record, bool are_checked) {
  record.checked.clear();
  for (const stored::Trial& trial : record.trials) {
    if (are_checked && trial.status == Status::ok) record.add_checked(trial);
  }
  return std::make_shared<const stored::Record>(std::move(record));
}

Rechecked recheck(const stored::Record& record, const TrialContext& context) try {
  const Overload& overload = context.overload;
  const Request& request = context.request;
  Rechecked rechecked{record};
  Rechecker rechecker(context);
  if (!has_unnamed_verifier(request)) {
    find_winner(rechecked, rechecker, overload, request);
    rechecked.wants_tuning = !rechecked.record.has_winner();
    return rechecked;
  }
  // Nothing that another verifier said counts, and nothing that this one says is of use to another.
  rechecked.record.checked.clear();
  const auto passes_now = [&](const stored::Trial& trial) {
    const auto point =
        trial.status == Status::wrong_result ? point_if_eligible(trial, overload, request) : std::nullopt;
    return point && rechecker.examine(*point).ok();
  };
  rechecked.wants_tuning =
      !find_winner(rechecked, rechecker, overload, request) ||
      (overload.mode <= TuneMode::background && std::ranges::any_of(record.trials, passes_now));
  rechecked.is_news = false;
  return rechecked;
} catch (const NotCachedError& error) {
  throw trial::Unavailable(error.what());
} catch (const DeviceError& error) {
  throw trial::Unavailable(error.what());
}

}  // namespace hone::detail
