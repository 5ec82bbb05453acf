#include "engine/launch_tuning/measure.h"

#include "backends/out_of_memory.h"
#include "engine/launch_tuning/launch_bench.h"
#include "engine/launch_tuning/variable_tensors.h"
#include "engine/trial/memory/traffic.h"
#include "engine/tune/ranking.h"

namespace hone::detail {
namespace {

/// About a twentieth of a second in all.
int runs_in_measurement(double microseconds) {
  return static_cast<int>(std::clamp(5e4 / microseconds, 1.0, 25.0));
}

/// None if the device has no room.
std::optional<double> time_copy(backend::Device& device, std::size_t bytes, bool cold) try {
  // The host promises memory that it does not have.
  if (bytes > device.free_memory() / 2) return std::nullopt;
  const auto allocate = [&] {
    return std::shared_ptr<void>(device.allocate(bytes), [&](void* memory) { device.release(memory); });
  };
  const std::shared_ptr<void> from = allocate(), to = allocate();
  if (!from || !to) return std::nullopt;
  const auto stream = device.create_stream();
  device.fill(from.get(), 0x5a, bytes, stream.get());
  const auto copy = [&] { device.copy(to.get(), from.get(), bytes, stream.get()); };
  // A kernel's outputs are restored before each of its runs, and by a copy too.
  const auto time = [&](int runs) { return device.time(runs, copy, copy, cold, stream.get()); };
  return tune::median(time(runs_in_measurement(time(2).back())));
} catch (const backend::OutOfMemory&) {
  return std::nullopt;
}

}  // namespace

double measure(const LaunchTarget& target, const Request& request, const Launch& launch) {
  if (target.callee == nullptr) return 0;
  const Overload& overload = target.candidate->overload;
  const backend::StreamHandle stream = request.overrides.stream.handle();
  const bool cold = overload.program.runtime->settings.cold_l2;
  const cache::Heartbeat heartbeat(overload.program.runtime->settings.on_wait);
  try {
    if (overload.backend.is_capturing(stream)) throw trial::Unavailable("its stream is being captured");
    TrialRunner runner(overload);
    const std::vector<trial::TensorSpec> tensors = tensors_of(target, request);
    runner.attach(take_snapshot(overload, request, tensors));
    trial::Call call = overload.workload.trial_call(target, request, launch);
    bind_variables(call, tensors);
    const auto time = [&](int runs) {
      return runner.run([&](trial::Runner& own) { return own.time(call, runs, cold); });
    };
    trial::Outcome outcome = time(2);
    if (outcome.is_overrun) {
      throw Overrun(
          fmt::format("{} writes outside its tensors: in a run on copies, {}. Check the sizes that it "
                      "is given, and any 'extent'",
                      overload.program.name(), outcome.detail));
    }
    if (!outcome.times.empty()) outcome = time(runs_in_measurement(outcome.times[1]));
    if (outcome.times.empty()) throw trial::Unavailable(outcome.detail);
    return tune::median(outcome.times);
  } catch (const trial::Unavailable& unavailable) {
    throw DeviceError(fmt::format("{} cannot be measured: {}", overload.program.name(), unavailable.what()));
  }
}

Profile profile(const LaunchTarget& target, const Request& request, const Launch& launch) {
  if (target.callee == nullptr) return {.traffic = Traffic()};
  const Overload& overload = target.candidate->overload;
  Profile found{measure(target, request, launch), trial::traffic_of(tensors_of(target, request))};
  if (found.traffic && found.traffic->bytes() != 0) {
    found.copy_us = time_copy(overload.backend, (found.traffic->bytes() + 1) / 2,
                              overload.program.runtime->settings.cold_l2);
  }
  return found;
}

}  // namespace hone::detail
