#pragma once

#include <map>
#include <memory>
#include <optional>

#include "backends/device.h"
#include "engine/trial/copies.h"
#include "engine/trial/runner.h"
#include "engine/trial/scratch_regions.h"
#include "engine/trial/snapshot.h"

namespace hone::trial {

/// Runs trials in this process, on a stream of its own. It reports a DeviceError as `crashed`, but
/// cannot outlive a real crash or end a hang. For one thread at a time.
///
/// It breaks no graph capture, and waits for no stream but its own. The driver, though, may wait for
/// all work in the context when it loads a kernel, and when the destructor unloads and frees.
class LocalRunner final : public Runner {
 public:
  /// Throws Unavailable if the device cannot hold the copies.
  LocalRunner(backend::Device& device, std::shared_ptr<const Snapshot> snapshot);

  Outcome set_reference(const Call& call) override;
  Outcome check(const Call& call) override;
  Outcome inspect(const Call& call, const Judge& judge) override;
  Outcome time(const Call& call, int runs, bool cold) override;

  /// All of `inspect` but the judging. If it succeeds, `written` holds the layout's written regions.
  Outcome run_into(const Call& call, std::byte* written);

  /// Whether a call has faulted or overrun its tensors, and so may have harmed anything in this process.
  bool is_tainted() const { return crashed_ || copies_.was_overrun(); }

 private:
  /// Calls `trial(launch)`, where `launch()` queues `call` once, if all its launches fit.
  template <class Trial>
  Outcome attempt(const Call& call, const Trial& trial);
  const backend::Function& load(const std::shared_ptr<const backend::Artifact>& artifact);
  void* resolve(const Address& address) const;
  void run_once(const std::function<void()>& launch);

  backend::Device& device_;
  Copies copies_;
  ScratchRegions scratch_;
  std::map<std::shared_ptr<const backend::Artifact>, std::unique_ptr<backend::Function>> functions_;
  /// What a judge is shown.
  std::optional<Mapping> results_;
  bool has_reference_ = false;
  bool needs_reload_ = false;
  bool crashed_ = false;
};

}  // namespace hone::trial
