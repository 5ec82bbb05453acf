// What tuning a record and checking one of its configs have in common.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/launch_tuning/deferred_launch.h"
#include "engine/launch_tuning/launch_bench.h"
#include "engine/records/record_store.h"

namespace hone::detail {

/// Trials for one record, on the launch's thread or in the background. A copy may outlive the launch.
class RecordTask {
 public:
  RecordTask(OverloadTable& overload, RecordSlot& slot, ReferenceBuilder build_reference);
  RecordTask(const RecordTask&) = default;
  virtual ~RecordTask() = default;

 protected:
  /// The trials. No other thread runs any for this record meanwhile, and `seen_` is up to date.
  virtual void run_trials(const TrialContext& context) = 0;
  /// They cannot run in this process. Warnings on one `topic` are logged once.
  virtual void give_up(const Request& request, const std::string& topic, const std::string& reason) = 0;
  /// They cannot run on this launch, whose reference does nothing.
  virtual void note_idle(const Request& request, const std::string& reason) {
    give_up(request, "trials", reason);
  }

  void run_now(const Request& request) {
    if (request.is_dry_run) throw TrialsNeeded();
    run(in_stream(request));
  }
  /// Hands `copy` the launch's tensors as they are now. Returns false if a later launch should try again.
  bool run_later(const Request& request, const std::shared_ptr<RecordTask>& copy);

  /// Loads a config that is about to serve, so that no launch waits for that.
  void preload(const tune::Point& point, const TrialContext& context);

  bool is_capturing(const Request& request) const {
    return overload_.backend.is_capturing(request.overrides.stream.handle());
  }
  TrialContext in_stream(const Request& request) const;

  /// Updates `seen_`.
  void look();
  /// Makes a change that the tables must hear of: their next launch asks again.
  void change(const std::function<void(RecordState&)>& edit);
  std::string subject() const;
  /// Throws ConfigError unless the record has a winner.
  void refuse_all_wrong(const stored::Record& record) const;

  /// Past so many kinds of launch that could not be checked, or so many of them in all, no more are tried.
  /// Then they are warm again.
  static constexpr std::size_t max_uncheckable = 16;
  static constexpr std::size_t max_unchecked_launches = 1000;
  static constexpr const char* capture_reason =
      "its stream is being captured into a graph; call prepare() before the capture";

  OverloadTable& overload_;
  Workload& workload_;
  Program& program_;
  Runtime& runtime_;
  const RecordStore store_;
  const RecordKey key_;
  RecordSlot& slot_;
  /// The slot's state when it was last looked at.
  RecordState seen_;

 private:
  void run(const TrialContext& context);
  void run_in_background(const DeferredLaunch& launch, const std::shared_ptr<Reservation>& reservation,
                         const std::stop_token& stop, Pace& pace);
  /// Lets no exception out but trial::Disturbance.
  void run_and_report(const TrialContext& context);
  /// The default serves until a later launch may try again.
  void postpone(std::shared_ptr<Reservation> reservation, const std::string& reason);

  ReferenceBuilder build_reference_;
};

}  // namespace hone::detail
