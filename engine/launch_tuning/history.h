// What a record says of each trial only so that a report can explain it.
#pragma once

#include <chrono>

#include "engine/launch_tuning/launch_bench.h"

namespace hone::detail {

class History {
 public:
  /// Goes on where the tuning of `earlier` stopped, if there is one.
  History(const frontend::Definition& definition, const stored::Record* earlier);

  /// Notes a trial that has just ended. A config that is tried again keeps its place in the search.
  void add(const tune::Point& point, const LaunchBench& bench);
  /// Fills in the order, the seconds, the bytes and the resources.
  void complete(const tune::Point& point, Trial& trial) const;

 private:
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double earlier_seconds_ = 0;
  std::uint32_t count_ = 0;
  std::optional<std::uint64_t> bytes_;
  std::map<tune::Point, stored::Trial> trials_;
};

}  // namespace hone::detail
