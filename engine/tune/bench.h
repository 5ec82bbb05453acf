// All that the tuner knows of compilers, devices and clocks.
#pragma once

#include <hone/tuning.h>

#include <string>
#include <vector>

#include "engine/tune/space.h"

namespace hone::tune {

using Status = hone::Trial::Status;

struct Result {
  Status status = Status::ok;
  /// For a failure, the cause.
  std::string detail;
  /// From `Bench::time`, microseconds for each run.
  std::vector<double> times;

  bool ok() const { return status == Status::ok; }
};

class Bench {
 public:
  virtual ~Bench() = default;

  /// Compiles. Called from up to `builders()` threads at once, and while other points are timed if
  /// `overlaps()`.
  virtual Result build(const Point& point) = 0;
  virtual int builders() const = 0;
  /// False where compiles would compete with trials for the same cores.
  virtual bool overlaps() const = 0;

  /// Compares a built point's results with the reference.
  virtual Result check(const Point& point) = 0;
  virtual Result time(const Point& point, int runs) = 0;
  /// Called now and then while the tuner waits for builds. What it throws ends the tuning.
  virtual void idle() {}
  /// Seconds since some fixed moment.
  virtual double now() const = 0;
};

}  // namespace hone::tune
