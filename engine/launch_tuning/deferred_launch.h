// A launch kept for a tuning that runs after its caller has moved on.
#pragma once

#include <memory>
#include <vector>

#include "engine/binding/held_arguments.h"
#include "engine/dispatch/candidate.h"
#include "engine/trial/snapshot.h"

namespace hone::detail {

class DeferredLaunch {
 public:
  /// Copies the arguments, and the tensors as they are at this point in their stream. On a GPU with
  /// room for it that is a queued copy within the device, and does not wait. Throws trial::Unavailable.
  DeferredLaunch(const Overload& overload, const LaunchTarget& target, const Request& request);
  DeferredLaunch(const DeferredLaunch&) = delete;
  DeferredLaunch& operator=(const DeferredLaunch&) = delete;

  /// Its tensors' addresses are the caller's, and must not be followed.
  Request request() const { return {arguments_.span(), overrides_}; }
  std::shared_ptr<const trial::Snapshot> snapshot();

 private:
  bool stage(backend::StreamHandle stream);

  const Overload& overload_;
  HeldArguments arguments_;
  Overrides overrides_;

  std::vector<trial::TensorSpec> tensors_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<void> staged_;
  std::shared_ptr<const trial::Snapshot> snapshot_;
};

}  // namespace hone::detail
