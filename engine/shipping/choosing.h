// Which config a launch will run on a GPU that is not here.
#pragma once

#include "engine/records/record_store.h"
#include "engine/shipping/compile_queue.h"

namespace hone::detail {

/// Null if the launch has none, or if its grid is empty.
using CandidatePointer = std::shared_ptr<const Candidate>;

/// Goes down an order of configs as a launch would, past those that have been built and cannot run.
class Chooser {
 public:
  /// Without a record, the order is that of the defaults.
  Chooser(CompileQueue& queue, const BoundPointer& launch, const stored::Record* record = nullptr);

  /// The first that can run, or that is not built yet. Throws ArgumentError or ConfigError if none meets the
  /// conditions.
  CandidatePointer choose(Assumed assumed);
  /// The same, and queues it. Where only the GPU can tell whether it fits, a few more are queued.
  CandidatePointer queue(Assumed assumed);

  /// Why the last choice was null, unless the grid is empty.
  std::exception_ptr failure;

 private:
  CandidatePointer first();
  CandidatePointer after(const Candidate& candidate) const;
  CandidatePointer ranked_from(std::size_t rank) const;
  /// False if a later config may do better.
  bool is_decisive(const Candidate& candidate, const CompileJob& job);

  CompileQueue& queue_;
  const BoundPointer& launch_;
  OverloadTable& overload_;
  const Request request_;
  const stored::Record* record_;
};

/// Every config that meets the launch's conditions. Throws ConfigError if there are too many.
std::vector<Config> all_configs_of(const BoundLaunch& launch);

}  // namespace hone::detail
