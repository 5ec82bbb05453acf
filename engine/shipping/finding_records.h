// Finds a launch's records, on whichever models of GPU it has been tuned.
#pragma once

#include <map>
#include <vector>

#include "engine/records/record_store.h"
#include "engine/shipping/bound_launch.h"
#include "engine/shipping/targets.h"

namespace hone::detail {

struct RecordOfModel {
  /// Bound to that model.
  BoundPointer launch;
  RecordKey key;
  RecordStore::Found found;
  /// Another build of the compiler made the binaries that were checked. So it has lost its certificates.
  bool needs_check = false;
};

class RecordFinder {
 public:
  RecordFinder(TargetRuntime& runtime, Binder& binder) : runtime_(runtime), binder_(binder) {}

  /// Learns the models that the launch's family lists. Such a list may lose a member, so each launch is then
  /// looked up for the models of all.
  void learn_models(const BoundLaunch& launch);
  /// Of the models that have the architecture of `device`.
  std::vector<RecordOfModel> records_of(const WantedLaunch& launch, Device device);

 private:
  TargetRuntime& runtime_;
  Binder& binder_;
  std::set<cache::Digest> families_;
  /// The target of each. That of an earlier release's records is empty, and may be any.
  std::map<std::string, std::string> models_;
};

}  // namespace hone::detail
