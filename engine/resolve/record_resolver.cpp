#include "engine/resolve/record_resolver.h"

#include "engine/dispatch/checks.h"
#include "engine/dispatch/dispatcher.h"
#include "engine/launch_tuning/deferred_launch.h"
#include "engine/launch_tuning/recheck.h"
#include "engine/launch_tuning/tuning.h"
#include "engine/records/related_records.h"
#include "engine/resolve/overruns.h"
#include "engine/resolve/selection.h"

namespace hone::detail {
namespace {

/// Whether what cut the record's tuning short is gone: a smaller budget, or a failure that was no config's
/// own.
bool can_extend(const stored::Record& record, const Overload& overload) {
  const Settings& settings = overload.program.runtime->settings;
  if (record.wanted_memory && *record.wanted_memory <= overload.backend.free_memory()) return true;
  return (record.end == stored::Record::End::out_of_trials && settings.tune_trials > record.budget_trials) ||
         (record.end == stored::Record::End::out_of_time && settings.tune_seconds > record.budget_seconds &&
          settings.tune_trials > record.trials.size());
}

std::optional<std::string> obstacle_to_tuning(const frontend::Definition& definition,
                                              const Request& request) {
  const std::optional<frontend::State>& state = definition.file.findings.state;
  if (!state || definition.tunables.empty()) return obstacle_to_copying(definition, request);
  return fmt::format(
      "no trial can check what it carries from launch to launch in '{}'; pass that in a tensor", state->name);
}

RecordKey key_of(OverloadTable& overload, const Request& request) {
  const Checks* checks = request.overrides.checks.get();
  KeyParts parts{overload.scope, overload.info.model, overload.entries.selectors(),
                 checks != nullptr ? checks->identity : cache::Digest(),
                 overload.workload.key_part(overload, request)};
  if (checks != nullptr && checks->reference && checks->reference->workload().identity != 0) {
    HeldArguments arguments(request.arguments);
    const Overrides overrides = checks->overrides_on(overload.device);
    OverloadTable& reference = checks->reference->overload_for(arguments.span(), 0, overrides);
    parts.reference_kernels = reference.workload.key_part(reference, {arguments.span(), overrides});
  }
  return record_key(overload.program, parts, request);
}

/// One record's way from unknown to settled. Copies of it may outlive the launch that made them.
class RecordResolver {
 public:
  RecordResolver(OverloadTable& overload, const Request& request, ReferenceBuilder build_reference)
      : overload_(overload),
        workload_(overload.workload),
        program_(overload.program),
        runtime_(*program_.runtime),
        build_reference_(build_reference),
        store_(program_, overload.device),
        key_(key_of(overload, request)),
        slot_(slot_of(workload_, key_, request)) {}

  RankedConfigs& resolve(TuningEntry& entry, const Request& request) {
    refuse_overrun(slot_, in_stream(request));
    refresh(request);
    if (overload_.mode == TuneMode::cached_only && !seen_.record) {
      // Where no run could have tuned, the warm run had no record either.
      const auto obstacle = obstacle_to_tuning(program_.definition, request);
      if (!obstacle) refuse_uncached();
      if (!seen_.is_settled) give_up(request, "pointer", *obstacle);
    }
    bool is_final = true;
    if (needs_check() || may_tune()) is_final = start_trials(request);
    if (seen_.interim) trust_if_default_is_missing(request);
    const RecordPointer& record = seen_.interim  ? seen_.interim
                                  : seen_.record ? seen_.record
                                                 : seen_.borrowed;
    if (record && !record->has_winner()) refuse_all_wrong(*record);
    if (!seen_.record && seen_.is_settled && !seen_.default_fault.empty()) {
      throw ConfigError(fmt::format(
          "{}: its tuning was cut short after the caller's check had rejected the default config: {}",
          subject(), seen_.default_fault));
    }
    return serve(entry, record, is_final);
  }

 private:
  static RecordSlot& slot_of(Workload& workload, const RecordKey& key, const Request& request) {
    const std::uint64_t verifier = request.overrides.checks ? request.overrides.checks->unnamed_verifier : 0;
    const cache::Digest own = verifier != 0 ? cache::key_of(key.traits.key, verifier) : key.traits.key;
    const auto lock = lock_state();
    return workload.records.try_emplace(own, RecordSlot{{}, key.family, key.traits}).first->second;
  }

  TrialContext in_stream(const Request& request) const {
    return {overload_, request, snapshot_in_stream(overload_, request), {}, build_reference_};
  }

  RelatedRecords related() const {
    std::vector<RelatedRecords::Relative> in_memory;
    auto lock = lock_state();
    for (const auto& [digest, slot] : workload_.records) {
      if (slot.record && slot.family == key_.family && digest == slot.traits.key)
        in_memory.push_back({slot.traits, slot.record});
    }
    lock.unlock();
    return {store_, key_, std::move(in_memory)};
  }

  bool needs_tuning() const {
    return !seen_.is_settled && (!seen_.record || can_extend(*seen_.record, overload_));
  }
  bool may_tune() const { return overload_.mode <= TuneMode::background && !seen_.interim && needs_tuning(); }
  bool needs_check() const { return !seen_.is_settled && seen_.interim; }

  void look() {
    const auto lock = lock_state();
    seen_ = slot_;
  }

  /// Makes a change that the tables must hear of: their next launch asks again.
  void change(const std::function<void(RecordState&)>& edit) {
    const auto lock = lock_state();
    edit(slot_);
    slot_.advance_generation();
    seen_ = slot_;
  }

  /// Looks in memory, then on disk.
  void refresh(const Request& request) {
    look();
    if (!needs_tuning()) return;
    const RecordStore::Found found = store_.find(key_.traits.key);
    const RecordPointer& record = found.record;
    miss_reason_ = found.reason;
    if (!record || (seen_.record && seen_.record->trials.size() >= record->trials.size())) return;
    if (const auto change = workload_.why_stale(*record, overload_, request)) {
      miss_reason_ = "its record is out of date, since " + *change;
      return;
    }
    runtime_.count_hit(found.is_remote);
    const RecordPointer interim =
        is_vouched_for(*record, overload_, request) ? nullptr : with_checks(*record, false);
    change([&](RecordState& state) {
      if (state.is_settled && state.record) return;
      state.record = record;
      state.interim = interim;
      state.manifest = found.manifest;
    });
  }

  RankedConfigs& serve(TuningEntry& entry, const RecordPointer& record, bool is_final) {
    std::shared_ptr<RankedConfigs> configs =
        record ? std::make_shared<RankedConfigs>(overload_, record, *overload_.defaults) : overload_.defaults;
    const auto lock = lock_state();
    RankedConfigs& kept = *entry.by_record.try_emplace(record.get(), std::move(configs)).first->second;
    if (is_final && slot_.generation == seen_.generation && slot_.overruns.empty()) {
      entry.configs.store(&kept, std::memory_order_release);
      slot_.served.insert(&entry);
    }
    return kept;
  }

  /// Checks a record's winner, or tunes. Returns false if that must wait for a later launch.
  bool start_trials(const Request& request) {
    if (const auto obstacle = obstacle_to_tuning(program_.definition, request)) {
      give_up(request, "pointer", *obstacle);
    } else if (overload_.backend.is_capturing(request.overrides.stream.handle())) {
      if (seen_.record && !seen_.interim) return false;
      if (!seen_.record && !seen_.borrowed) borrow(request);
      warn_untuned("capture", "its stream is being captured into a graph; call prepare() before the capture");
      return false;
    } else if (overload_.mode == TuneMode::background && !is_default_rejected()) {
      return start_in_background(request);
    } else {
      run_trials(in_stream(request));
    }
    return true;
  }

  /// Then it may not serve while a thread tunes.
  bool is_default_rejected() const {
    return !seen_.default_fault.empty() || (seen_.interim && seen_.interim->rejects_default());
  }

  bool start_in_background(const Request& request) {
    const auto reservation = Reservation::make(slot_, workload_.shared_from_this());
    if (!reservation) return true;
    if (!runtime_.background.has_room()) return false;
    if (!needs_check() && is_past_limit(request)) return true;
    Launch launch;
    const LaunchTarget target = select(overload_, *overload_.defaults, request, launch);
    if (target.callee == nullptr) return false;
    std::shared_ptr<DeferredLaunch> deferred;
    try {
      deferred = std::make_shared<DeferredLaunch>(overload_, target, request);
    } catch (const trial::Unavailable& unavailable) {
      give_up(request, "trials", unavailable.what());
      return true;
    }
    runtime_.background.submit([resolver = *this, deferred, reservation,
                                engine = runtime_.shared_from_this()](const std::stop_token& stop) mutable {
      resolver.finish_in_background(*deferred, stop);
    });
    return true;
  }

  void finish_in_background(DeferredLaunch& deferred, const std::stop_token& stop) {
    std::string failure;
    bool is_final = true;
    try {
      run_trials({overload_, deferred.request(), [&](const auto&) { return deferred.snapshot(); }, stop,
                  build_reference_});
      if (seen_.record && !seen_.record->has_winner()) refuse_all_wrong(*seen_.record);
      return;
    } catch (const WorkloadGone&) {
      return;
    } catch (const Overrun& overrun) {
      // It has been noted for the next launch.
      failure = overrun.what();
      is_final = false;
    } catch (const std::exception& error) {
      failure = error.what();
    } catch (...) {
      failure = "a callback threw";
    }
    if (is_final) change([](RecordState& state) { state.is_settled = true; });
    try {
      runtime_.log(LogLevel::error, "{}: a background tuning failed: {}", program_.name(), failure);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the log itself threw, and there is no one else to tell
    }
  }

  bool is_past_limit(const Request& request) {
    const std::size_t limit = runtime_.settings.max_tunings;
    if (workload_.tunings < limit) return false;
    give_up(request, "limit",
            fmt::format("it has been tuned {} times, which is HONE_MAX_TUNINGS; a coarser 'key' needs fewer",
                        limit));
    return true;
  }

  void run_trials(const TrialContext& context) {
    const Request& request = context.request;
    const KeyLock tuning(key_.traits.key);
    look();
    try {
      if (may_tune()) tune_now(context);
      // Also that of a record which another process has stored meanwhile.
      if (!needs_check()) return;
      check_now(context);
      if (may_tune()) tune_now(context);
    } catch (const Overrun& overrun) {
      note_overrun(slot_, request, overrun.what());
      throw;
    } catch (const SeededOverrun& overrun) {
      suspect_overrun(slot_);
      give_up(request, "trials", overrun.what());
    } catch (const trial::Unavailable& unavailable) {
      if (!context.stop.stop_requested()) give_up(request, "trials", unavailable.what());
    }
  }

  void check_now(const TrialContext& context) {
    runtime_.log(LogLevel::info, "checking the recorded winner of {} again", subject());
    Rechecked rechecked = recheck(*seen_.record, context);
    if (rechecked.wants_tuning && overload_.mode <= TuneMode::background) {
      miss_reason_ = "its record rests on verdicts that no longer hold";
      is_record_obsolete_ = true;
      return change([](RecordState& state) { state = {.generation = state.generation}; });
    }
    // A debug build's results vouch for no other.
    if (rechecked.is_news && rechecked.record.has_winner() && !runtime_.settings.debug) {
      store_.put(key_.traits.key, seen_.manifest, rechecked.record);
    }
    const auto record = std::make_shared<const stored::Record>(std::move(rechecked.record));
    change([&](RecordState& state) {
      state.record = record;
      state.interim = nullptr;
    });
  }

  /// A bundle holds the default's binary only for the launch that was tuned. Without it the winner can be
  /// neither checked nor replaced.
  void trust_if_default_is_missing(const Request& request) {
    if (!seen_.interim->checked.empty()) return;
    if (overload_.mode != TuneMode::cached_only && !runtime_.compiler(overload_.device).build.empty()) return;
    try {
      Launch launch;
      select(overload_, *overload_.defaults, request, launch);
    } catch (const Error&) {
      const RecordPointer trusted = with_checks(*seen_.record, true);
      change([&](RecordState& state) { state.interim = trusted; });
    }
  }

  void tune_now(const TrialContext& context) {
    const Request& request = context.request;
    const auto claim = store_.claim(key_.traits.key, context.stop);
    if (!is_record_obsolete_) refresh(request);
    if (!may_tune() || is_past_limit(request)) return;
    const RelatedRecords relatives = related();
    runtime_.log(LogLevel::info, "tuning {}: {}", subject(),
                 seen_.record ? "its record's tuning was cut short" : reason(relatives));
    const auto on_default_rejected = [&](const std::string& detail) {
      change([&](RecordState& state) { state.default_fault = detail; });
    };
    Tuned tuned = tune(context, {seen_.record, seen_.manifest, relatives.nearest(max_related),
                                 key_.traits.key.low, on_default_rejected});
    ++workload_.tunings;
    tuned.record.traits = key_.traits;
    // Without a winner the fault may lie with the caller's check, which no key can see mended.
    if (tuned.record.has_winner()) {
      stored::Record lasting = tuned.record;
      std::erase_if(lasting.trials,
                    [&](const stored::Trial& trial) { return tuned.postponed.contains(trial.config); });
      store_.put(key_.traits.key, tuned.manifest, std::move(lasting));
      store_.join(key_);
    }
    const auto record = std::make_shared<const stored::Record>(std::move(tuned.record));
    change([&](RecordState& state) {
      state = {.record = record, .is_settled = true, .generation = state.generation};
    });
  }

  void borrow(const Request& request) {
    // Its relatives may have passed another verifier.
    if (request.overrides.checks && request.overrides.checks->unnamed_verifier != 0) return;
    const RecordPointer nearest = related().borrow(
        [&](const stored::Record& record) { return !workload_.why_stale(record, overload_, request); });
    if (nearest) change([&](RecordState& state) { state.borrowed = nearest; });
  }

  /// Settles for the record that there is, else the nearest, else the default config.
  void give_up(const Request& request, const std::string& topic, const std::string& reason) {
    if (!seen_.record) borrow(request);
    change([](RecordState& state) { state.is_settled = true; });
    if (!seen_.record || seen_.interim) warn_untuned(topic, reason);
  }

  void warn_untuned(const std::string& topic, const std::string& reason) {
    if (seen_.interim) {
      return program_.warn_once(
          topic,
          "its recorded winner gives way to the default config where that can run, since it cannot be "
          "checked again: " +
              reason);
    }
    program_.warn_once(
        topic, fmt::format("{} runs untuned, because {}",
                           seen_.borrowed ? "the nearest record's config" : "the default config", reason));
  }

  std::string subject() const {
    return fmt::format("{}<{}> on {}", program_.name(), program_.label(overload_.scope.types, "").types,
                       to_string(overload_.device));
  }

  std::string reason(const RelatedRecords& relatives) const {
    return miss_reason_ + "; " + relatives.difference(program_.definition);
  }

  [[noreturn]] void refuse_uncached() const {
    throw NotCachedError(
        fmt::format("{}: there is no tuning record for these arguments ({}), and the mode is cached-only. "
                    "Warm the cache by running once with HONE_TUNE=on",
                    subject(), reason(related())));
  }

  [[noreturn]] void refuse_all_wrong(const stored::Record& record) const {
    const stored::Trial& first = record.trials.front();
    throw ConfigError(fmt::format("{}: none of the {} configs tried passes the caller's check. Of {}: {}",
                                  subject(), record.trials.size(), first.config, first.detail));
  }

  /// A search learns little from more.
  static constexpr std::size_t max_related = 3;

  OverloadTable& overload_;
  Workload& workload_;
  Program& program_;
  Runtime& runtime_;
  ReferenceBuilder build_reference_;
  RecordStore store_;
  RecordKey key_;
  RecordSlot& slot_;
  /// The slot's state when it was last looked at.
  RecordState seen_;
  std::string miss_reason_;
  /// The stored one must not be read again.
  bool is_record_obsolete_ = false;
};

}  // namespace

RankedConfigs& resolve_record(OverloadTable& overload, TuningEntry& entry, const Request& request,
                              ReferenceBuilder build_reference) {
  return RecordResolver(overload, request, build_reference).resolve(entry, request);
}

}  // namespace hone::detail
