// Runs candidates on private copies of a launch's tensors.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/trial/call.h"
#include "engine/trial/memory/snapshot.h"
#include "engine/trial/values/seeding.h"
#include "engine/trial/values/variety.h"

namespace hone::trial {

struct Outcome {
  enum class Status : std::uint8_t {
    ok,
    /// A function cannot take its launch, or there is no room for the scratch memory.
    does_not_fit,
    /// It disagrees with the reference, or wrote where it must not.
    wrong_result,
    /// It killed its process, or faulted the device.
    crashed,
    timed_out,
  };
  Status status = Status::ok;
  /// For a failure, the cause. Of a wrong result, only the first line is free of the tensors' values.
  std::string detail;
  /// From `time`: microseconds for each run.
  std::vector<double> times;
  /// The seconds for which a worker kept its device busy, where that is known.
  std::optional<double> busy;
  /// Of a wrong result: it wrote to memory that belongs to none of its tensors.
  bool is_overrun = false;
  /// Of any failure: it is not the call's own, as when memory was short or its process was killed.
  bool is_transient = false;
  /// From `set_reference`: what it left unwritten of an `output`, if anything; whether it left all
  /// tensors as they were; and the variety of the dullest that it wrote.
  std::string unwritten;
  bool changed_nothing = false;
  Variety variety = Variety::ample;
  /// From `survey`: one for each tensor.
  std::vector<Dullness> dullness;
  /// From `probe_ends`: the tensors whose ends play no part in the results, or a far greater one if they hold
  /// extremes.
  std::vector<std::uint32_t> selected_from;
  /// From `time` and from most failures, if the call is of one kernel, and that could be loaded.
  std::optional<Resources> resources;
};

/// Says whether a call's results are right. For each TensorSpec it is given the host address of the
/// element whose indices are all zero, in a copy with the same strides; null for a null tensor. The
/// copies last until it returns.
using Judge = std::function<bool(std::span<const void* const> results)>;

/// The copies are restored before every run. Each call throws Unavailable if no trial can run.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Call it before the first trial. Any earlier snapshot and reference are forgotten.
  virtual void attach(std::shared_ptr<Snapshot> snapshot) = 0;
  /// Later runs start from the snapshot with these seeds, in their order. The reference is forgotten.
  virtual void seed(std::vector<Seed> seeds) = 0;
  /// Looks at the values that runs start from, and runs nothing.
  virtual Outcome survey() = 0;

  /// Keeps the results of `call` as the reference, and then checks it against them. It is a `wrong_result`
  /// too if it writes none of its outputs. After a failure it may be called again with another call.
  virtual Outcome set_reference(const Call& call) = 0;
  /// Runs `call` amid huge values of each sign, and compares all that it could have written with the
  /// reference.
  virtual Outcome check(const Call& call) = 0;
  /// Runs the reference again with other values at the ends of its inputs, which may lie outside its domain.
  virtual Outcome probe_ends() = 0;
  /// Runs `call` as `check` does and, unless it wrote where it must not, asks `judge` of each distinct
  /// result, on this thread and with no time limit. What that throws passes through. Needs no reference.
  virtual Outcome inspect(const Call& call, const Judge& judge) = 0;
  /// With `cold`, a GPU's L2 cache is flushed before each run. It watches the read-only tensors and the guard
  /// bands, whose values are small now. Needs no reference.
  virtual Outcome time(const Call& call, int runs, bool cold) = 0;
};

}  // namespace hone::trial
