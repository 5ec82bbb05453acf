// The tuner's view of one launch: its configs, its compiler, and copies of its tensors.
#pragma once

#include <cmath>
#include <map>
#include <mutex>
#include <stop_token>

#include "cache/io/heartbeat.h"
#include "engine/dispatch/overload_table.h"
#include "engine/launch_tuning/argument_tensors.h"
#include "engine/launch_tuning/trial_runner.h"

namespace hone::detail {

/// The default config or the reference wrote outside its tensors in a trial.
class Overrun : public ArgumentError {
 public:
  using ArgumentError::ArgumentError;
};

/// It did so on seeded values, which may lie outside its domain.
class SeededOverrun : public trial::Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// The reference changes nothing, as for an empty batch, so a pass would show nothing.
class NothingToCheck : public trial::Unavailable {
 public:
  using Unavailable::Unavailable;
};

/// What the configs of a launch are held against.
struct Reference {
  LaunchTarget default_config;
  /// None if a verifier alone judges.
  std::optional<trial::Call> call;
  std::string name;
};

/// The resolver's. It throws what a launch of the default config or of the reference would.
using ReferenceBuilder = Reference (*)(OverloadTable&, const Request&, Dependencies&);

/// A launch that trials are to run on.
struct TrialContext {
  OverloadTable& overload;
  const Request& request;
  ReferenceBuilder build_reference;
  /// These three are for background work. Other work copies the tensors when it needs them.
  std::shared_ptr<trial::Snapshot> snapshot;
  std::stop_token stop;
  Pace* pace = nullptr;
  /// If set, a point is no config, but holds the index of one of the binaries that this builds.
  std::function<BuiltTrial(std::uint32_t, const Request&)> build_variant;
};

/// What a bench's reference showed of its data. A later bench can go on from there.
struct Baseline {
  std::shared_ptr<TrialRunner> runner;
  /// None for the caller's data.
  std::vector<trial::Seed> seeds;
  LaunchTarget default_config;
  /// That the reference's runs took in all.
  double seconds = 0;
  /// These four are as in `trial::Outcome`.
  bool changed_nothing = false;
  trial::Variety variety = trial::Variety::ample;
  std::vector<trial::Dullness> dullness;
  std::vector<std::uint32_t> selected_from;

  const trial::Layout& layout() const { return runner->snapshot()->layout(); }
  /// Whether the reference has a tensor to write, and changed none.
  bool is_idle() const {
    return changed_nothing && std::ranges::any_of(layout().tensors, [](const trial::Placed& tensor) {
             return tensor.spec.written;
           });
  }
  /// The seconds that a run on other values gets. They may keep the reference from ever ending.
  double time_limit() const { return 2 + 20 * seconds; }
};

/// Each call throws trial::Unavailable if no trial can run.
class LaunchBench final : public tune::Bench {
 public:
  /// Builds the default config and the reference, and throws what a launch of either would.
  explicit LaunchBench(const TrialContext& context) : LaunchBench(context, nullptr, {}) {}
  /// The same for seeded values, which are shown to no verifier and blamed on no caller. It takes over the
  /// runner of `earlier`, whose bench can run no more trials.
  LaunchBench(TrialContext context, const Baseline* earlier, std::vector<trial::Seed> seeds);

  tune::Result build(const tune::Point& point) override;
  int builders() const override;
  bool overlaps() const override { return overload_.device.is_cuda(); }
  tune::Result check(const tune::Point& point) override;
  tune::Result time(const tune::Point& point, int runs) override;
  void idle() override { cache::Heartbeat::beat(); }
  double now() const override;

  /// Runs the reference, as the first check would. Throws Overrun, or SeededOverrun.
  void begin_trials();
  /// Once trials have begun, fills in the baseline's `selected_from`.
  void probe_ends();
  /// Once trials have begun. None if a verifier alone judges: it knows the inputs, so they cannot be seeded.
  const std::optional<Baseline>& baseline() const { return baseline_; }
  /// For a point whose failure was not its own, the free bytes that it wants on the device.
  std::optional<std::uint64_t> postponed(const tune::Point& point) const;

  /// For a point that has been loaded for a trial.
  std::optional<Resources> resources(const tune::Point& point) const;

  const std::vector<trial::TensorSpec>& tensors() const { return tensors_; }
  const LaunchTarget& default_config() const { return reference_.default_config; }
  const tune::Point& default_point() const { return reference_.default_config.candidate->point; }
  /// Of the reference, and of all that have been built.
  const Dependencies& dependencies() const { return dependencies_; }

 private:
  bool is_default(const tune::Point& point) const {
    return !context_.build_variant && point == default_point();
  }
  tune::Result postpone(const tune::Point& point, tune::Result result, std::uint64_t bytes);
  void keep_variables_of(const trial::Layout& layout);
  void attach();
  /// For a candidate.
  tune::Result run(const tune::Point& point, const std::function<trial::Outcome(trial::Runner&)>& trial);
  bool verify(std::span<const void* const> results) const;
  const trial::Call& call_at(const tune::Point& point);

  const TrialContext context_;
  const Overload& overload_;
  Runtime& runtime_;
  const Checks* checks_;
  /// Null for the caller's data.
  const Baseline* earlier_;
  std::vector<trial::Seed> seeds_;
  const std::shared_ptr<TrialRunner> runner_;
  Dependencies dependencies_;
  Reference reference_;
  std::vector<trial::TensorSpec> tensors_;

  bool is_attached_ = false;
  bool has_begun_ = false;
  std::optional<Baseline> baseline_;

  mutable std::mutex mutex_;
  std::map<tune::Point, std::uint64_t> postponed_;
  std::map<tune::Point, trial::Call> calls_;
  /// Only the thread that runs the trials uses it.
  std::map<tune::Point, Resources> resources_;
};

}  // namespace hone::detail
