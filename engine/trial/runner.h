// Runs candidates on private copies of a launch's tensors.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/trial/call.h"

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
  /// For a failure, the cause, such as "y[3, 17] is 0.5 where the reference has 2".
  std::string detail;
  /// From `time`: microseconds for each run.
  std::vector<double> times;
};

/// Says whether a call's results are right. For each TensorSpec it is given the host address of the
/// element whose indices are all zero, in a copy with the same strides; null for a null tensor. The
/// copies last until it returns.
using Judge = std::function<bool(std::span<const void* const> results)>;

/// The copies are restored before every run. Each call throws Unavailable if no trial can run.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Runs `call` twice and keeps its results as the reference; `wrong_result` if the two disagree,
  /// or if it changes a read-only tensor or a guard band. After a failure it may be called again with another
  /// call.
  virtual Outcome set_reference(const Call& call) = 0;
  /// Runs `call` once and compares all that it could have written with the reference.
  virtual Outcome check(const Call& call) = 0;
  /// Runs `call` once and, unless it changed a read-only tensor or a guard band, asks `judge`, on this
  /// thread and with no time limit. What that throws passes through. Needs no reference.
  virtual Outcome inspect(const Call& call, const Judge& judge) = 0;
  /// With `cold`, a GPU's L2 cache is flushed before each run. Needs no reference.
  virtual Outcome time(const Call& call, int runs, bool cold) = 0;
};

}  // namespace hone::trial
