// A launch bound to one of the GPUs that a bundle is for.
#pragma once

#include <map>
#include <memory>

#include "engine/binding/held_arguments.h"
#include "engine/dispatch/dispatcher.h"

namespace hone::detail {

/// As `Builder::add` was given it, with its fields and lists flattened.
struct WantedLaunch {
  std::shared_ptr<Dispatcher> dispatcher;
  HeldArguments arguments;
  Overrides overrides;
  std::string origin;
  /// It runs only in another launch's checks, and is never tuned.
  bool is_reference = false;
  /// The name of the op that makes it, if one does. If it cannot run, the op goes on to its next config.
  std::string op;
};

struct TargetGpu {
  Device device;
  /// In place of the device's own number, unless 0.
  int processors = 0;
};

/// A wanted launch, or one like it at other sizes.
struct BoundLaunch {
  Request request() const { return {arguments.span(), overrides}; }

  const WantedLaunch& wanted;
  TargetGpu gpu;
  OverloadTable& overload;
  HeldArguments arguments;
  Overrides overrides;
};

using BoundPointer = std::shared_ptr<const BoundLaunch>;

/// Keeps the overloads. Launches of all sizes share one, and with it the configs that it has bound.
class Binder {
 public:
  /// Both throw ArgumentError and SourceError.
  BoundPointer bind(const WantedLaunch& wanted, TargetGpu gpu) {
    return bind(wanted, gpu, HeldArguments(wanted.arguments.span()));
  }
  BoundPointer bind(const WantedLaunch& wanted, TargetGpu gpu, HeldArguments arguments);

 private:
  std::map<const Dispatcher*, RawPointers> raw_pointers_;
  std::map<std::vector<std::uint64_t>, std::shared_ptr<OverloadTable>> overloads_;
};

}  // namespace hone::detail
