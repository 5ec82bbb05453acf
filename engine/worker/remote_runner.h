#pragma once

#include <hone/device.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "engine/trial/runner.h"
#include "engine/trial/snapshot.h"

namespace hone::worker {

class Process;
class Workers;
struct TrialRequest;

/// Runs trials in a worker process. A call that crashes, faults the device, overruns its tensors or
/// runs out of time costs that worker, and the next call gets a fresh one. For one thread at a time.
class RemoteRunner final : public trial::Runner {
 public:
  /// Made by Pool::open_runner.
  RemoteRunner(std::shared_ptr<Workers> workers, hone::Device device);
  /// The worker frees its copies and returns to the pool.
  ~RemoteRunner() override;

  /// Call it before the first trial. It returns at once, while the worker makes its copies. Any
  /// earlier snapshot and reference are forgotten.
  void attach(std::shared_ptr<const trial::Snapshot> snapshot);

  trial::Outcome set_reference(const trial::Call& call) override;
  trial::Outcome check(const trial::Call& call) override;
  trial::Outcome time(const trial::Call& call, int runs) override;

 private:
  /// A worker, and what it has been told.
  struct Session {
    std::unique_ptr<Process> process;
    std::map<std::shared_ptr<const backend::Artifact>, std::uint64_t> artifacts;
    bool has_reference = false;
  };

  /// Null if there is none. In the child of a fork, it first forgets the parent's.
  Process* own_process();
  void start_session(std::unique_ptr<Process> process);
  void send_snapshot();
  trial::Outcome run(const TrialRequest& request, const trial::Call& call);
  trial::Outcome run_in_session(const TrialRequest& request, const trial::Call& call);
  trial::Outcome exchange(TrialRequest request, const trial::Call& call);

  std::shared_ptr<Workers> workers_;
  hone::Device device_;
  std::shared_ptr<const trial::Snapshot> snapshot_;
  std::optional<trial::Call> reference_;
  Session session_;
};

}  // namespace hone::worker
