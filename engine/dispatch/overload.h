// A kernel or an op, bound to the device and the argument types of one signature.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/binding/conditions.h"
#include "engine/binding/scratch.h"
#include "engine/dispatch/workload.h"

namespace hone::detail {

/// What `Kernel::with` has set.
struct DispatchOptions {
  frontend::Values options;
  std::optional<Config> pinned;
  /// Within an op, the tunables that it sets. The others take their first eligible values.
  std::optional<Config> fixed;

  cache::Digest digest() const;
  /// With the options and any pinned config.
  frontend::Scope scope_of(const frontend::Definition& definition) const;
};

struct Overload {
  /// Throws ArgumentError if the arguments' types or devices do not go together.
  Overload(Workload& owner, const DispatchOptions& options, const Request& request, Device target,
           int its_partition);
  Overload(const Overload&) = delete;
  Overload& operator=(const Overload&) = delete;

  Config config_at(const tune::Point& point) const;
  Conditions conditions_at(const tune::Point& point) const;
  /// As `tune::Space::rules_out`, for these arguments.
  std::optional<std::size_t> rules_out(const tune::Point& point, const Request& request) const;

  Workload& workload;
  Program& program;
  const Device device;
  backend::Device& backend;
  const ScratchSource scratch{program.name(), program.runtime->settings.scratch, device, backend};
  /// The processors of the green context that its launches run in; 0 for the whole device, and for a kernel
  /// to which their number makes no difference.
  const int partition;
  /// The device as those launches see it.
  const backend::DeviceInfo info;
  const TuneMode mode;
  /// Whether the caller has given a reference or a verifier.
  const bool has_checks;
  /// The first launch's arguments. Only their types may be read.
  const std::vector<ArgumentData> first_arguments;
  /// Knows all but the tunables.
  const frontend::Scope scope;
  /// As `Workload::common_callee`.
  const std::shared_ptr<const Callee> callee;
  /// As in DispatchOptions.
  const std::optional<Config> fixed;
  const std::vector<Condition> conditions;
  /// Rules out only what fails whatever the arguments.
  const tune::Space space;
  /// Whether there is more than one config to choose from.
  const bool is_tunable;
};

}  // namespace hone::detail
