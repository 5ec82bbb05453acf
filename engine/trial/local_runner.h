#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "backends/device.h"
#include "cache/format/digest.h"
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
  /// `on_attempt` is called ahead of each run, or of all that `time` makes. `margin` is as for Copies. Throws
  /// Unavailable if the device cannot hold the copies.
  LocalRunner(backend::Device& device, std::shared_ptr<const Snapshot> snapshot,
              std::function<void()> on_attempt = {}, std::size_t margin = 0);

  Outcome set_reference(const Call& call) override;
  Outcome check(const Call& call) override;
  Outcome probe_ends() override;
  Outcome inspect(const Call& call, const Judge& judge) override;
  Outcome time(const Call& call, int runs, bool cold) override;

  /// One run of `inspect`. If it succeeds, `written` holds the layout's written regions.
  Outcome run_into(const Call& call, Surroundings surroundings, std::byte* written);

  /// Whether a call has faulted or overrun its tensors, and so may have harmed anything in this process.
  bool is_tainted() const { return crashed_ || copies_.was_overrun(); }

 private:
  using Examination = std::function<std::optional<Fault>()>;

  /// Calls `trial(launch)`, where `launch()` queues `call` once, if all its launches fit.
  Outcome attempt(const Call& call, const std::function<Outcome(const std::function<void()>&)>& trial);
  /// One run between `prepare` and `examine`. The latter is left out if a guard band has changed.
  Outcome run(const Call& call, const std::function<void()>& prepare, const Examination& examine);
  Outcome check_amid(const Call& call, Surroundings surroundings);
  bool differs_by_rounding(const Call& call, const std::vector<Doubts>& doubts, Outcome& outcome);
  void* resolve(const Address& address) const;

  backend::Device& device_;
  std::function<void()> on_attempt_;
  Copies copies_;
  ScratchRegions scratch_;
  std::map<std::shared_ptr<const backend::Artifact>, std::unique_ptr<backend::Function>> functions_;
  /// What a judge is shown.
  std::optional<Mapping> results_;
  std::optional<Call> reference_;
  /// The doubts that rounding has explained. Configs that add in the same order raise the same ones.
  std::set<cache::Digest> explained_;
  bool needs_reload_ = false;
  bool crashed_ = false;
};

}  // namespace hone::trial
