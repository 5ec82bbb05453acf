// Finds a launch's records, on whichever models of GPU it has been tuned.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/records/record_store.h"
#include "engine/shipping/bound_launch.h"
#include "engine/shipping/targets.h"

namespace hone::detail {

struct RecordOfModel {
  /// Bound to that model.
  BoundPointer launch;
  RecordKey key;
  /// It has lost its certificates if its `tool` is another build of the compiler.
  RecordStore::Found found;
};

class RecordFinder {
 public:
  RecordFinder(TargetRuntime& runtime, Binder& binder) : runtime_(runtime), binder_(binder) {}

  /// Learns the models that the launch's family lists. Such a list may lose a member, so each launch is then
  /// looked up for the models of all.
  void learn_models(const BoundLaunch& launch);
  /// Of the models that have the architecture of `device`.
  std::vector<RecordOfModel> records_of(const WantedLaunch& launch, Device device);
  /// The other records of the launch's family, such as those of other sizes, that no call has returned yet.
  /// The launch stands in for their own, so only those come back whose winner can take it.
  std::vector<RecordOfModel> relatives_of(const BoundLaunch& launch);

 private:
  /// Null unless the model may have the architecture of `device`.
  BoundPointer bind(const WantedLaunch& launch, Device device, const std::string& model);

  TargetRuntime& runtime_;
  Binder& binder_;
  /// The members of each, with their records.
  std::map<cache::Digest, std::vector<std::pair<stored::RecordTraits, RecordStore::Found>>> families_;
  /// By compute capability and key.
  std::set<std::pair<int, cache::Digest>> returned_;
  /// The target of each. That of an earlier release's records is empty, and may be any.
  std::map<std::string, std::string> models_;
};

}  // namespace hone::detail
