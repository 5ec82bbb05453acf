#include "engine/resolve/record_resolver.h"

#include "engine/binding/held_arguments.h"
#include "engine/dispatch/checks.h"
#include "engine/dispatch/table_reader.h"
#include "engine/launch_tuning/argument_tensors.h"
#include "engine/launch_tuning/tuning.h"
#include "engine/records/related_records.h"
#include "engine/resolve/certifier.h"
#include "engine/resolve/overruns.h"
#include "engine/resolve/record_task.h"
#include "engine/resolve/shipped_defaults.h"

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

RecordSlot& slot_of(OverloadTable& overload, TuningEntry& entry, const Request& request) {
  const std::uint64_t verifier = request.overrides.checks ? request.overrides.checks->unnamed_verifier : 0;
  return overload.workload.records.slot_for(entry, record_key_of(overload, request), verifier);
}

/// One record's way from unknown to settled.
class RecordResolver final : public RecordTask {
 public:
  using RecordTask::RecordTask;

  RankedConfigs& resolve(TuningEntry& entry, const Request& request) {
    if (request.may_run_trials) refuse_overrun(slot_, in_stream(request));
    refresh(request);
    if (overload_.mode == TuneMode::cached_only && !seen_.record) {
      // Where no run could have tuned, the warm run had no record either. Nor did the first release
      // tune a raw pointer without an extent.
      auto reason = obstacle_to_copying(overload_, request);
      if (!reason) reason = describe_unsized(program_.definition, request);
      if (!reason) {
        use_shipment(request);
      } else if (!seen_.is_settled) {
        give_up(request, "pointer", *reason);
      }
    }
    const bool is_final = !may_tune() || start_tuning(request);
    const RecordPointer& record = seen_.record ? seen_.record : seen_.borrowed;
    if (record) refuse_all_wrong(*record);
    if (!seen_.record && seen_.is_settled && !seen_.default_fault.empty()) {
      throw ConfigError(fmt::format(
          "{}: its tuning was cut short after the caller's check had rejected the default config: {}",
          subject(), seen_.default_fault));
    }
    return serve(entry, record, is_final);
  }

 private:
  RelatedRecords related() const { return {store_, key_, workload_.records.relatives(key_.family)}; }

  bool needs_tuning() const {
    return !seen_.is_settled && (!seen_.record || can_extend(*seen_.record, overload_));
  }
  bool may_tune() const {
    return overload_.mode <= TuneMode::background && !seen_.is_unjudged && needs_tuning();
  }

  /// Without its certificates, if they may have been earned under another verifier, or by another body of an
  /// op.
  RecordPointer as_far_as_trusted(const RecordPointer& record) const {
    if (!slot_.has_unnamed_verifier && workload_.shares_certificates()) return record;
    auto bare = std::make_shared<stored::Record>(*record);
    bare->certificates.clear();
    if (slot_.has_unnamed_verifier) bare->works.clear();
    return bare;
  }

  /// Looks in memory, then on disk.
  void refresh(const Request& request) {
    look();
    if (seen_.ignores_stored) miss_reason_ = "its record rests on verdicts that no longer hold";
    if (!needs_tuning() || seen_.ignores_stored) return;
    const RecordStore::Found found = store_.find(key_.traits.key);
    const RecordPointer& record = found.record;
    miss_reason_ = found.reason;
    if (!record || (seen_.record && seen_.record->trials.size() >= record->trials.size())) return;
    if (const auto change = workload_.why_stale(*record, overload_, request)) {
      miss_reason_ = "its record is out of date, since " + *change;
      return;
    }
    runtime_.count_hit(found.is_remote);
    const RecordPointer trusted = as_far_as_trusted(record);
    change([&](RecordState& state) {
      if (state.is_settled && state.record) return;
      state.record = trusted;
      state.is_unjudged = slot_.has_unnamed_verifier;
      state.manifest = found.manifest;
    });
  }

  RankedConfigs& configs_of(TuningEntry& entry, const RecordPointer& record) const {
    if (!record) return *overload_.defaults;
    auto lock = lock_state();
    const auto known = entry.all;
    lock.unlock();
    for (const auto& configs : known) {
      if (configs->adopt(record)) return *configs;
    }
    const auto fresh = std::make_shared<RankedConfigs>(overload_, record, *overload_.defaults);
    lock.lock();
    return *entry.all.emplace_back(fresh);
  }

  RankedConfigs& serve(TuningEntry& entry, const RecordPointer& record, bool is_final) {
    RankedConfigs& kept = configs_of(entry, record);
    const auto lock = lock_state();
    kept.slot = &slot_;
    kept.on_unchecked = Unchecked::miss;
    if (is_final && slot_.generation == seen_.generation && slot_.overruns.empty()) {
      entry.configs.store(&kept, std::memory_order_release);
      slot_.served.insert(&entry);
    }
    return kept;
  }

  /// Returns false if that must wait for a later launch.
  bool start_tuning(const Request& request) {
    if (const auto reason = obstacle_to_copying(overload_, request)) {
      give_up(request, "pointer", *reason);
    } else if (const auto lack = why_shipped_default_serves(overload_, request)) {
      give_up(request, "shipment", *lack);
    } else if (is_capturing(request)) {
      if (!seen_.record && !seen_.borrowed) borrow(request);
      if (!seen_.record) warn_untuned("capture", capture_reason);
      return false;
    } else if (seen_.uncheckable.contains(digest_of(request))) {
      return count_idle_launch();
    } else if (overload_.mode == TuneMode::background && !is_default_suspect()) {
      return is_past_limit(request) || run_later(request, std::make_shared<RecordResolver>(*this));
    } else {
      run_now(request);
    }
    return !may_tune();
  }

  /// A default that the caller's check has rejected, here or at the nearest sizes, may not serve while a
  /// thread tunes.
  bool is_default_suspect() const {
    return !seen_.default_fault.empty() ||
           (overload_.has_checks && !seen_.record &&
            std::ranges::any_of(related().nearest(max_related), &stored::Record::rejects_default));
  }

  /// A launch with other arguments may have work to tune on.
  void note_idle(const Request& request, const std::string& reason) override {
    if (seen_.uncheckable.size() >= max_uncheckable) return give_up(request, "trials", reason);
    const cache::Digest launch = digest_of(request);
    change([&](RecordState& state) { state.uncheckable[launch] = ""; });
    warn_untuned("trials", reason);
  }

  /// Returns whether such launches have been so many that they are to be warm, and others untuned.
  bool count_idle_launch() {
    const auto lock = lock_state();
    return ++slot_.unchecked_launches >= max_unchecked_launches;
  }

  bool is_past_limit(const Request& request) {
    const std::size_t limit = runtime_.settings.max_tunings;
    if (workload_.tunings < limit) return false;
    give_up(request, "limit",
            fmt::format("it has been tuned {} times, which is HONE_MAX_TUNINGS; a coarser 'key' needs fewer",
                        limit));
    return true;
  }

  void run_trials(const TrialContext& context) override {
    if (!may_tune()) return;
    const Request& request = context.request;
    // Under the caller's own check, a record may have rejected the default, and launches would have to wait.
    if (context.pace != nullptr && !seen_.record && !overload_.has_checks) {
      if (!seen_.borrowed) borrow(request);
      if (seen_.borrowed) certify_borrowed(slot_, context);
    }
    auto claim = store_.claim(key_.traits.key, context.stop);
    // No launch of another process is to wait for work that pauses, so that holds a claim of its own kind.
    if (context.pace != nullptr) {
      claim.reset();
      claim = store_.claim(cache::key_of(key_.traits.key, "background"), context.stop);
    }
    refresh(request);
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
    tuned.record.target = overload_.info.target;
    // Without a winner the fault may lie with the caller's check, which no key can see mended.
    if (tuned.record.has_winner()) {
      stored::Record lasting = tuned.record;
      std::erase_if(lasting.trials,
                    [&](const stored::Trial& trial) { return tuned.postponed.contains(trial.config); });
      store_.put(key_.traits.key, tuned.manifest, std::move(lasting));
      store_.join(key_);
      if (const auto winner = point_of(program_.definition, tuned.record.trials.front().config))
        preload(*winner, context);
    }
    const auto record = std::make_shared<const stored::Record>(std::move(tuned.record));
    change([&](RecordState& state) {
      state = {.record = record, .is_settled = true, .generation = state.generation};
    });
  }

  void borrow(const Request& request) {
    // Its relatives may have passed another verifier.
    if (slot_.has_unnamed_verifier) return;
    const RecordPointer nearest = related().borrow(
        [&](const stored::Record& record) { return !workload_.why_stale(record, overload_, request); });
    if (!nearest) return;
    const RecordPointer trusted = as_far_as_trusted(nearest);
    change([&](RecordState& state) { state.borrowed = trusted; });
  }

  /// Settles for the record that there is, else the nearest, else the default config.
  void give_up(const Request& request, const std::string& topic, const std::string& reason) override {
    if (!seen_.record) borrow(request);
    change([](RecordState& state) { state.is_settled = true; });
    if (!seen_.record) warn_untuned(topic, reason);
  }

  void warn_untuned(const std::string& topic, const std::string& reason) {
    program_.warn_once(
        topic,
        fmt::format("{} runs untuned, because {}",
                    seen_.borrowed ? "the nearest record's config, or where that is unchecked the default,"
                                   : "the default config",
                    reason));
  }

  std::string reason(const RelatedRecords& relatives) const {
    return miss_reason_ + "; " + relatives.difference(program_.definition);
  }

  /// It settles nothing, since a launch in another mode may yet tune.
  void use_shipment(const Request& request) {
    const auto lack = why_shipped_default_serves(overload_, request);
    if (!lack) refuse_uncached();
    if (!seen_.borrowed) borrow(request);
    warn_untuned("shipment", *lack);
  }

  [[noreturn]] void refuse_uncached() const {
    throw NotCachedError(
        fmt::format("{}: there is no tuning record for these arguments ({}), and the mode is cached-only. "
                    "Warm the cache by running once with HONE_TUNE=on{}",
                    subject(), reason(related()), why_no_default_serves(overload_)));
  }

  /// A search learns little from more.
  static constexpr std::size_t max_related = 3;

  std::string miss_reason_;
};

}  // namespace

RecordKey record_key_of(OverloadTable& overload, const Request& request) {
  const Checks* checks = request.overrides.checks.get();
  KeyParts parts{overload.scope, overload.info.model, overload.entries.selectors(),
                 checks != nullptr ? checks->identity : cache::Digest(),
                 overload.workload.key_part(overload, request)};
  if (checks != nullptr && checks->reference && checks->reference->workload().identity != 0) {
    HeldArguments arguments(request.arguments);
    const Overrides overrides = checks->overrides_on(overload.device);
    TableReader reader(*checks->reference);
    OverloadTable& reference = reader.overload_for(arguments.span(), 0, overrides);
    parts.reference_kernels = reference.workload.key_part(reference, {arguments.span(), overrides});
  }
  return record_key(overload.program, parts, request);
}

RankedConfigs& resolve_record(OverloadTable& overload, TuningEntry& entry, const Request& request,
                              ReferenceBuilder build_reference) {
  return RecordResolver(overload, slot_of(overload, entry, request), build_reference).resolve(entry, request);
}

}  // namespace hone::detail
