// Further checks of configs, for a launch whose own data could hide a fault: a constant tensor hides a wrong
// index, and a factor of zero hides everything, as do results that are NaN or saturated.
#pragma once

#include <functional>
#include <memory>

#include "engine/dispatch/held_arguments.h"
#include "engine/dispatch/launch_bench.h"

namespace hone::dispatch {

class SeededCheck {
 public:
  /// Calls `use` with each check that the launch's data needs, which may be none. Throws trial::Unavailable
  /// if its inputs are dull, and the reference runs on no seeded values.
  static void for_each(Overload& overload, const Request& request, const Baseline& baseline,
                       const std::stop_token& stop, const std::function<void(SeededCheck&)>& use);

  /// Use `for_each`.
  SeededCheck(Overload& overload, const Request& request, HeldArguments arguments, SnapshotSource snapshot,
              const std::stop_token& stop);

  tune::Result check(const tune::Point& point);
  std::optional<std::uint64_t> postponed(const tune::Point& point) const { return bench_.postponed(point); }

 private:
  /// Runs the reference. Null if there is nothing to seed.
  static std::unique_ptr<SeededCheck> begin(Overload& overload, const Request& request,
                                            const Baseline& baseline, trial::Seeding seeding,
                                            const std::stop_token& stop);
  static std::unique_ptr<SeededCheck> for_dull_inputs(Overload& overload, const Request& request,
                                                      const Baseline& baseline, const std::stop_token& stop);
  /// Null too if the reference fails on the values, or gives mostly NaN.
  static std::unique_ptr<SeededCheck> begin_if_in_domain(Overload& overload, const Request& request,
                                                         const Baseline& baseline, trial::Seeding seeding,
                                                         const std::stop_token& stop);
  trial::Variety variety() const { return bench_.baseline()->variety; }

  Overload& overload_;
  HeldArguments arguments_;
  Request request_;
  LaunchBench bench_;
};

}  // namespace hone::dispatch
