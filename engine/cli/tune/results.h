// What `hone tune` has made of each launch.
#pragma once

#include <map>
#include <mutex>

#include "engine/cli/input/launch_file.h"
#include "engine/cli/report/report.h"

namespace hone::cli {

struct TuneResult {
  /// `checked` is at a shape whose record another launch has made, and `compiled` has nothing to tune.
  /// `cached` took no work of this process.
  enum class Outcome : std::uint8_t { tuned, checked, compiled, cached, failed };

  Outcome outcome = Outcome::failed;
  /// Unless it has failed.
  Report report;
  std::string error;
};

std::string_view to_string(TuneResult::Outcome outcome);

/// One for each launch and each model of device. Devices' threads may add to it at once.
class TuneResults {
 public:
  explicit TuneResults(std::span<const LaunchSpec> launches) : launches_(launches) {}

  /// `model` is empty for a launch that fails on any.
  bool has(std::size_t launch, const std::string& model) const;
  /// False if it has one already.
  bool add(std::size_t launch, const std::string& model, TuneResult result);

  // These are for when the threads have ended.

  std::size_t count(TuneResult::Outcome outcome) const;
  /// The objects of `hone run --json`, in the order of the launches.
  Value::List reports() const;
  std::string to_json(double seconds) const;
  std::string to_summary(double seconds) const;

 private:
  std::uint64_t total(std::uint64_t Stats::* counter) const;

  std::span<const LaunchSpec> launches_;
  mutable std::mutex mutex_;
  std::map<std::pair<std::size_t, std::string>, TuneResult> results_;
};

/// Its kernel, the options that are set, and its arguments.
std::string describe(const LaunchSpec& launch);
/// The last two of those.
std::string label_of(const LaunchSpec& launch);

}  // namespace hone::cli
