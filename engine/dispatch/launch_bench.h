// The tuner's view of one launch: its configs, its compiler, and copies of its tensors.
#pragma once

#include <map>
#include <mutex>
#include <stop_token>

#include "cache/heartbeat.h"
#include "engine/dispatch/provenance.h"
#include "engine/dispatch/trial_calls.h"
#include "engine/tune/bench.h"

namespace hone::dispatch {

/// Each call throws trial::Unavailable if no trial can run.
class LaunchBench final : public tune::Bench {
 public:
  /// Builds the default config and the reference, and throws what a launch of either would.
  LaunchBench(Site& site, const Request& request, SnapshotSource snapshot, const std::stop_token& stop);

  tune::Result build(const tune::Point& point) override;
  int builders() const override { return runtime_.workers.compilers(); }
  bool overlaps() const override { return site_.device.is_cuda(); }
  tune::Result check(const tune::Point& point) override;
  tune::Result time(const tune::Point& point, int runs) override;
  void idle() override { cache::Heartbeat::beat(); }
  double now() const override;

  const tune::Point& default_point() const { return default_point_; }
  /// All that any candidate or the reference read, but for the compiler's own, for which its build stands.
  cache::Manifest user_headers() const;
  const Provenance& provenance() const { return provenance_; }
  /// For an op, once all its configs have been built.
  void warn_of_idle_tunables() const;

 private:
  void build_reference(const Checks& checks);
  tune::Result build_op(const tune::Point& point, const Candidate& config);
  void note_names(const Script& script);
  void begin_trials();
  bool verify(std::span<const void* const> results) const;
  const trial::Call& call_at(const tune::Point& point);

  Site& site_;
  const Request& request_;
  Runtime& runtime_;
  const frontend::Definition& definition_;
  const Checks* checks_;
  TrialPlace place_;
  std::stop_token stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  SnapshotSource snapshot_;

  tune::Point default_point_;
  std::vector<trial::TensorSpec> tensors_;
  /// None if a verifier alone judges.
  std::optional<trial::Call> reference_;
  std::string reference_name_;
  trial::Runner* runner_ = nullptr;
  bool has_begun_ = false;

  std::mutex mutex_;
  std::map<tune::Point, trial::Call> calls_;
  cache::Manifest manifest_;
  Provenance provenance_;
  frontend::Words names_used_;
};

}  // namespace hone::dispatch
