// What a tuning record must know of the ops that it timed or checked against. A body is code of the
// application's, which no key can read; so the record notes what the body described and which kernels that
// named, and it serves only while both are still so.
#pragma once

#include <mutex>
#include <set>

#include "engine/dispatch/launch_list.h"

namespace hone::dispatch {

/// Adds to a record's key the kernels that an op at `overload` launches with its first config. That keeps
/// apart the records of ops that share a name.
void write_first_kernels(cache::Writer& key, const Overload& overload, const Request& request);

/// Gathers from the scripts of one tuning. Safe to use from many threads.
class OpDependencies {
 public:
  /// For a config of the op that is being tuned.
  void add(const Config& config, const LaunchList& list, const Request& request);
  /// For a kernel that only the reference launches.
  void add(std::shared_ptr<Program> kernel);

  /// With what `earlier` has, if this extends it.
  stored::OpDependencies finish(const stored::Record* earlier) const;
  /// The `work_of` each config that was added.
  const std::vector<cache::Digest>& works() const { return works_; }

 private:
  std::mutex mutex_;
  std::vector<stored::Description> descriptions_;
  std::vector<cache::Digest> works_;
  std::set<std::shared_ptr<Program>> kernels_;
};

/// Stands for all that an op's body describes for one config and these arguments, structs included.
cache::Digest work_of(const Config& config, const LaunchList& list, const Request& request);

/// Of all but addresses and the elements of tensors.
cache::Digest digest_of(std::span<const ArgumentData> arguments);

/// What has changed since `record` was made, if anything.
std::optional<std::string> change_since(const stored::Record& record, const Overload& overload,
                                        const Request& request);

}  // namespace hone::dispatch
