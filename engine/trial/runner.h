// Runs candidates on private copies of a launch's tensors.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/trial/call.h"

namespace hone::trial {

struct Outcome {
  enum class Status : std::uint8_t {
    ok,
    /// The function cannot take the call's block or shared memory.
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

/// The copies are restored before every run. Each call throws Unavailable if no trial can run.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Runs `call` twice and keeps its results as the reference; `wrong_result` if the two disagree.
  /// After a failure it may be called again with another call.
  virtual Outcome set_reference(const Call& call) = 0;
  /// Runs `call` once and compares all that it could have written with the reference.
  virtual Outcome check(const Call& call) = 0;
  /// Needs no reference.
  virtual Outcome time(const Call& call, int runs) = 0;
};

}  // namespace hone::trial
