// One config at one site: whether a launch can use it, and the code that it then runs.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "engine/dispatch/binary.h"
#include "engine/dispatch/conditions.h"
#include "engine/dispatch/packing.h"
#include "engine/dispatch/table.h"

namespace hone::dispatch {

struct Site;

/// A config compiled for certain arguments.
struct Instance {
  std::shared_ptr<Binary> binary;
  Packing packing;
  /// Null if it did not compile, and in a trial.
  const backend::Function* function = nullptr;
  /// It can run every launch that gets this far, and they need no packing: a shortcut, as most are so.
  bool is_plain = false;

  bool can_run(const backend::Geometry& geometry) const {
    return function != nullptr &&
           geometry.block[0] * geometry.block[1] * geometry.block[2] <= function->max_threads &&
           geometry.shared <= function->max_dynamic_shared;
  }
};

struct Candidate {
  Candidate(const Site& owner, Config chosen);

  /// Compiles if need be, and does not load. Throws ArgumentError if the arguments do not suit.
  Instance build(const Request& request, const worker::Errand& errand = {.is_for_trial = false}) const;
  /// The loaded instance for these arguments, built if need be.
  const Instance& instance(const Request& request);

  const Site& site;
  const Config config;
  const frontend::Scope scope;
  const Conditions conditions;
  Keyed<const Instance> instances;

  // Its place in a Choice.
  tune::Point point;
  const stored::Record* record = nullptr;
  /// None once the record's ranks have run out.
  std::optional<std::size_t> rank;
  /// What to try next, by the depth of the condition that failed; null until that is first needed.
  std::vector<std::atomic<Candidate*>> successors;
};

}  // namespace hone::dispatch
