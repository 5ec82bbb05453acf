#include "engine/cli/tune/device_tuner.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <bit>
#include <chrono>

#include "engine/cli/arguments.h"
#include "engine/cli/input/usage_error.h"
#include "engine/cli/launches.h"
#include "engine/sweep/crew.h"

namespace hone::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Outcome = TuneResult::Outcome;

/// The first launch of a record is the one that is timed. Real data goes first, and then large numbers, since
/// the first steps of a loop are its least typical.
std::pair<bool, int> merit_of(const LaunchSpec& launch) {
  int bits = 0;
  for (const auto& [name, value] : launch.arguments) {
    if (const auto* const integer = std::get_if<std::int64_t>(&value); integer != nullptr && *integer > 0)
      bits += static_cast<int>(std::bit_width(static_cast<std::uint64_t>(*integer - 1)));
  }
  return {!has_random_integers(launch), bits};
}

/// Engines that differ only in `specialize` and `synthetic_data`, and the kernels that they have loaded.
class Loader {
 public:
  Loader(Settings settings, Device device) : settings_(std::move(settings)), device_(device) {}

  const Engine& engine(const LaunchSpec& launch) {
    Settings settings = settings_;
    settings.specialize = launch.specialize.value_or(settings.specialize);
    settings.synthetic_data = has_random_integers(launch);
    return engines_.try_emplace({settings.specialize, settings.synthetic_data}, settings).first->second;
  }

  /// Loads it once, so that an edit of its file meanwhile changes no key.
  const Kernel& kernel(const LaunchSpec& launch) {
    const Engine& its_engine = engine(launch);
    const std::pair key(launch.kernel.get(), &its_engine);
    if (!kernels_.contains(key)) kernels_.emplace(key, load_kernel(its_engine, *launch.kernel).on(device_));
    return kernels_.at(key);
  }

  /// Loads it anew next time. A kernel does not try again what has failed, even on other data.
  void forget(const LaunchSpec& launch) { kernels_.erase({launch.kernel.get(), &engine(launch)}); }

 private:
  const Settings settings_;
  const Device device_;
  std::map<std::pair<Specialize, bool>, Engine> engines_;
  std::map<std::pair<const KernelSpec*, const Engine*>, Kernel> kernels_;
};

class DeviceTuner {
 public:
  DeviceTuner(Device device, const TuneTask& task)
      : device_(device),
        task_(task),
        loader_(tuning_settings(), device),
        auditor_(audit_settings(), device) {}

  void run() {
    std::vector<cache::Digest> keys = group_launches();
    const Settings& settings = loader_.engine(task_.launches[0]).settings();
    // The engine warns of the same troubles.
    const cache::Cache leases(
        {.folder = settings.cache_dir, .remote = settings.remote, .secret = settings.secret});
    sweep::Crew crew(leases, std::move(keys));
    crew_ = &crew;
    crew.work([&](std::size_t job) { return take(groups_[job]); },
              [&](std::size_t left) {
                task_.progress.show(
                    fmt::format("waiting for {} tuning{} of other workers", left, left == 1 ? "" : "s"));
              });
    crew_ = nullptr;
  }

 private:
  /// Launches that share a record go to one worker, or the others would only wait for its tuning.
  struct Group {
    std::vector<std::size_t> launches;
    bool is_tunable = false;
  };

  Settings tuning_settings() {
    Settings settings = task_.settings;
    settings.on_log = [this](LogLevel level, std::string_view message) {
      if (level <= task_.settings.log) task_.progress.log(level, message);
      const std::lock_guard lock(warnings_mutex_);
      if (level <= LogLevel::warn) warnings_[current_] = message;
    };
    settings.log = std::max(settings.log, LogLevel::warn);
    settings.on_progress = [this](const Progress& now) { note_trial(now); };
    return settings;
  }

  /// As a process that only uses what this one leaves.
  Settings audit_settings() const {
    Settings settings = task_.settings;
    settings.tune = TuneMode::cached_only;
    settings.log = LogLevel::error;
    return settings;
  }

  /// Returns the key of each.
  std::vector<cache::Digest> group_launches() {
    std::vector<cache::Digest> keys;
    std::map<std::string, std::size_t> numbers;
    for (std::size_t i = 0; i < task_.launches.size(); ++i) {
      const LaunchSpec& launch = task_.launches[i];
      if (!launch.skip.empty()) continue;
      try {
        const Kernel& kernel = loader_.kernel(launch);
        check_names(kernel, launch.arguments);
        const Arguments outline(kernel.parameters(), launch.arguments, device_, Contents::none);
        const detail::TuningGroup group = kernel.tuning_group(outline.list());
        model_ = group.model;
        const auto [number, is_new] = numbers.try_emplace(group.key, groups_.size());
        if (is_new) {
          groups_.push_back({.is_tunable = group.is_tunable});
          keys.push_back(cache::key_of(group.key));
        }
        groups_[number->second].launches.push_back(i);
        ++total_;
      } catch (const std::runtime_error& error) {
        // All the launches of a command line have the same kernel and names.
        const bool is_common = dynamic_cast<const UsageError*>(&error) != nullptr ||
                               dynamic_cast<const SourceError*>(&error) != nullptr;
        if (launch.origin.empty() && is_common) throw;
        if (task_.results.add(i, "", {.error = error.what()}))
          task_.progress.say(fmt::format(
              "{}: failed: {}", launch.origin.empty() ? describe(launch) : launch.origin, error.what()));
      }
    }
    for (Group& group : groups_) {
      const auto best = std::ranges::max_element(group.launches, {},
                                                 [&](std::size_t i) { return merit_of(task_.launches[i]); });
      std::rotate(group.launches.begin(), best, best + 1);
    }
    return keys;
  }

  /// Returns whether any of them took trials.
  bool take(const Group& group) {
    group_begin_ = Clock::now();
    bool has_worked = false;
    std::vector<std::pair<std::size_t, TuneResult>> failures;
    for (std::size_t i = 0; i < group.launches.size(); ++i) {
      const std::size_t index = group.launches[i];
      const LaunchSpec& launch = task_.launches[index];
      ++done_;
      if (task_.results.has(index, model_)) continue;
      const Clock::time_point begin = Clock::now();
      TuneResult result = attempt(launch, group.is_tunable);
      if (result.outcome != Outcome::cached) {
        has_worked = true;
        const double seconds = seconds_since(begin);
        const double rest = result.outcome == Outcome::tuned
                                ? 0
                                : seconds * static_cast<double>(group.launches.size() - i - 1);
        task_.progress.say(fmt::format("{} {}: {} in {}{}", position(), describe(launch),
                                       to_string(result.outcome), duration_text(seconds),
                                       done_ == total_ ? "" : time_left(rest)));
      }
      if (result.outcome == Outcome::failed) {
        failures.emplace_back(index, std::move(result));
        continue;
      }
      // A launch that could not be timed, as a warm-up that does nothing, can still use this record.
      if (result.outcome == Outcome::tuned) {
        for (auto& [earlier, failure] : failures)
          failure = attempt(task_.launches[earlier], group.is_tunable);
      }
      task_.results.add(index, model_, std::move(result));
    }
    for (auto& [index, failure] : failures) task_.results.add(index, model_, std::move(failure));
    return has_worked;
  }

  TuneResult attempt(const LaunchSpec& launch, bool is_tunable) {
    try {
      return tune(launch, is_tunable);
    } catch (const std::runtime_error& error) {
      loader_.forget(launch);
      auditor_.forget(launch);
      return {.error = error.what()};
    }
  }

  TuneResult tune(const LaunchSpec& launch, bool is_tunable) {
    const Engine& engine = loader_.engine(launch);
    // Times taken on indices that make it do nothing would rank the configs for the application's real ones.
    const Kernel kernel =
        has_integers(launch) ? loader_.kernel(launch).needing_change() : loader_.kernel(launch);
    if (const std::lock_guard lock(warnings_mutex_); true) current_ = launch.kernel.get();
    has_tuned_ = false;
    task_.progress.show(fmt::format("{} {}", position(), describe(launch)));
    const Stats before = engine.stats();
    // Even without trials, since the application needs the binaries through which it writes them.
    write_variables(kernel, launch.variables, device_);
    // Making the tensors can take longer than finding that all is done.
    const Arguments outline(kernel.parameters(), launch.arguments, device_, Contents::none);
    const bool needs_trials = kernel.needs_trials(outline.list());
    TuneResult result;
    const bool is_sized = std::ranges::none_of(launch.arguments, [](const auto& named) {
      const auto* const tensor = std::get_if<TensorValue>(&named.second);
      return tensor != nullptr && tensor->is_unsized;
    });
    if (needs_trials || (task_.is_measured && is_sized)) {
      const Arguments arguments(kernel.parameters(), launch.arguments, device_);
      result.report =
          task_.is_measured ? examine(engine, kernel, arguments.list()) : plan_only(kernel, arguments);
    } else {
      result.report = plan_only(kernel, outline);
    }
    result.report.stats = since(before, engine.stats());
    if (needs_trials && is_tunable) refuse_unless_stored(launch, outline, result.report.plan);
    result.outcome = has_tuned_                          ? Outcome::tuned
                     : needs_trials && is_tunable        ? Outcome::checked
                     : result.report.stats.compiles != 0 ? Outcome::compiled
                                                         : Outcome::cached;
    return result;
  }

  static Report plan_only(const Kernel& kernel, const Arguments& arguments) {
    return {kernel.name(), kernel.parameters(), kernel.prepare_list(arguments.list())};
  }

  /// The engine only warns if it cannot tune or store, since a service must go on. Here that is the whole
  /// job.
  void refuse_unless_stored(const LaunchSpec& launch, const Arguments& outline, const Plan& plan) {
    const Dim3 grid = plan.grid();
    bool is_stored = !plan.trials().empty() || grid.x == 0 || grid.y == 0 || grid.z == 0;
    try {
      auditor_.kernel(launch).needs_trials(outline.list());
    } catch (const NotCachedError&) {
      is_stored = false;
    }
    if (is_stored) return;
    const std::lock_guard lock(warnings_mutex_);
    throw Error(
        fmt::format("no record was stored. {}{}", warnings_[current_],
                    has_random_integers(launch)
                        ? ". Its integers and structs are random; if they must be real, as indices must, "
                          "record it with HONE_RECORD_DATA=1 or pass @x.npy"
                        : ""));
  }

  void note_trial(const Progress& now) {
    has_tuned_ |= now.finished;
    const double rest =
        now.done == 0 || now.expected < now.done
            ? 0
            : now.seconds * static_cast<double>(now.expected - now.done) / static_cast<double>(now.done);
    task_.progress.show(
        fmt::format("{} {}: trial {} of {}{}", position(), now.kernel, now.done, now.expected,
                    time_left(std::min(rest, std::max(task_.settings.tune_seconds - now.seconds, 0.0)))));
  }

  std::string position() const { return fmt::format("[{}/{} on {}]", done_, total_, to_string(device_)); }

  /// `rest` is that of the group at hand.
  std::string time_left(double rest) const {
    const double spent = seconds_since(group_begin_);
    const sweep::Outlook outlook = crew_->outlook(spent + rest, spent);
    return fmt::format("; about {} left{}", duration_text(outlook.seconds_left),
                       outlook.members > 1 ? fmt::format(" for {} workers", outlook.members) : "");
  }

  static double seconds_since(Clock::time_point begin) {
    return std::chrono::duration<double>(Clock::now() - begin).count();
  }

  const Device device_;
  const TuneTask& task_;

  /// The engine gives each warning once for a kernel, so it must do for its later launches too.
  std::mutex warnings_mutex_;
  std::map<const KernelSpec*, std::string> warnings_;
  const KernelSpec* current_ = nullptr;

  Loader loader_;
  Loader auditor_;
  std::string model_;
  std::vector<Group> groups_;
  sweep::Crew* crew_ = nullptr;
  std::size_t total_ = 0;
  std::size_t done_ = 0;
  Clock::time_point group_begin_;
  bool has_tuned_ = false;
};

}  // namespace

void tune_on(Device device, const TuneTask& task) {
  check_device(device);
  DeviceTuner(device, task).run();
}

}  // namespace hone::cli
