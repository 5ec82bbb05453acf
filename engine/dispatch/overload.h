// All launches of a kernel that have one signature.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/dispatch/ranked_configs.h"

namespace hone::dispatch {

/// What `Kernel::with` has set.
struct DispatchOptions {
  frontend::Values options;
  std::optional<Config> pinned;
  /// Within an op, the tunables that it sets. The others take their first eligible values.
  std::optional<Config> fixed;
};

/// The launches of an overload that share a tuning record.
struct TuningEntry {
  /// Null while each launch must ask what serves.
  std::atomic<RankedConfigs*> configs = nullptr;
  /// All that have served, by their records: a launch may still be reading any. Guarded by lock_state().
  std::map<const stored::Record*, std::shared_ptr<RankedConfigs>> by_record;
};

struct Overload {
  /// Throws ArgumentError if the arguments' types or devices do not go together.
  Overload(Program& owner, const DispatchOptions& options, const Request& request, Device target,
           int its_partition);

  /// Finds or makes the tuning record for `request`, and from it what to launch.
  LaunchTarget pick(const Request& request, Launch& launch);
  /// What serves these arguments, if that is settled.
  const RankedConfigs* configs_for(frontend::Inputs inputs) const {
    const TuningEntry* entry = entries.find(inputs);
    return entry != nullptr ? entry->configs.load(std::memory_order_acquire) : nullptr;
  }

  Config config_at(const tune::Point& point) const;
  Conditions conditions_at(const tune::Point& point) const;
  /// As `tune::Space::rules_out`, for these arguments.
  std::optional<std::size_t> rules_out(const tune::Point& point, const Request& request) const;
  /// Whether the default config's grid is empty, or all of an op's are.
  bool runs_nothing(const Request& request) const;

  Program& program;
  const Device device;
  backend::Device& backend;
  /// The processors of the green context that its launches run in; 0 for the whole device, and for a kernel
  /// to which their number makes no difference.
  const int partition;
  /// The device as those launches see it.
  const backend::DeviceInfo info;
  const TuneMode mode;
  /// The first launch's arguments. Only their types may be read.
  const std::vector<ArgumentData> model;
  /// Knows all but the tunables.
  const frontend::Scope scope;
  /// Only an op has one. It is the instance of every config.
  const std::optional<CompiledKernel> body;
  /// As in DispatchOptions.
  const std::optional<Config> fixed;
  const std::vector<Condition> conditions;
  /// Rules out only what fails whatever the arguments.
  const tune::Space space;
  /// Whether there is more than one config to choose from.
  const bool is_tunable;
  /// What serves without a record.
  const std::shared_ptr<RankedConfigs> defaults;
  /// By the values of `key`.
  ExpressionTable<TuningEntry> entries;
};

}  // namespace hone::dispatch
