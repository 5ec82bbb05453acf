#include "engine/trial/local_runner.h"

#include <fmt/format.h>
#include <hone/error.h>

#include "engine/trial/judging.h"
#include "engine/trial/replay.h"

namespace hone::trial {
namespace {

using Status = Outcome::Status;

/// For work of the runner's own, whose failure is no candidate's fault.
template <class Action>
auto or_unavailable(const Action& action) {
  try {
    return action();
  } catch (const DeviceError& error) {
    throw Unavailable(fmt::format("cannot copy the tensors for trials: {}", error.what()));
  }
}

Outcome outcome_of(Copies::Fault fault) {
  return fault ? Outcome{Status::wrong_result, std::move(*fault)} : Outcome{};
}

}  // namespace

LocalRunner::LocalRunner(backend::Device& device, std::shared_ptr<const Snapshot> snapshot)
    : device_(device),
      copies_(or_unavailable([&] { return Copies(device, std::move(snapshot)); })),
      scratch_(device, copies_.stream()) {
  or_unavailable([&] { copies_.reload(); });
}

const backend::Function& LocalRunner::load(const std::shared_ptr<const backend::Artifact>& artifact) {
  std::unique_ptr<backend::Function>& function = functions_[artifact];
  if (!function) function = device_.load(*artifact);
  return *function;
}

void* LocalRunner::resolve(const Address& address) const {
  void* base = address.base == Address::Base::tensor ? copies_.address_of(address.index)
                                                     : scratch_.address_of(address.index);
  return static_cast<std::byte*>(base) + address.offset;
}

template <class Trial>
Outcome LocalRunner::attempt(const Call& call, const Trial& trial) {
  // After a fault that only a new process clears, this fails, and the next candidate is not blamed.
  if (needs_reload_) or_unavailable([&] { copies_.reload(); });
  needs_reload_ = false;

  try {
    std::vector<const backend::Function*> functions;
    functions.reserve(call.artifacts.size());
    for (const auto& artifact : call.artifacts) functions.push_back(&load(artifact));
    if (!scratch_.arrange(call.scratch))
      return {Status::does_not_fit, "the device has too little memory for its scratch"};
    const Replay replay(device_, call, functions,
                        [this](const Address& address) { return resolve(address); });
    if (replay.misfit()) return {Status::does_not_fit, *replay.misfit()};
    // Stays set if anything is thrown before the read-only regions have been checked.
    needs_reload_ = true;
    scratch_.poison();
    Outcome outcome = trial([&] { replay.queue(copies_.stream()); });
    if (Copies::Fault fault = scratch_.check_guards()) {
      crashed_ = true;
      return outcome_of(std::move(fault));
    }
    needs_reload_ = false;
    return outcome;
  } catch (const DeviceError& error) {
    crashed_ = true;
    return {Status::crashed, error.what()};
  }
}

void LocalRunner::run_once(const std::function<void()>& launch) {
  copies_.restore();
  launch();
  device_.synchronize(copies_.stream());
}

Outcome LocalRunner::set_reference(const Call& call) {
  has_reference_ = false;
  Outcome outcome = attempt(call, [&](const auto& launch) {
    run_once(launch);
    if (Copies::Fault fault = copies_.keep_as_reference()) return outcome_of(std::move(fault));
    run_once(launch);
    if (const Copies::Fault fault = copies_.check_against_reference()) {
      return outcome_of("a second run disagrees with the first: " + *fault);
    }
    return Outcome{};
  });
  has_reference_ = outcome.status == Status::ok;
  return outcome;
}

Outcome LocalRunner::check(const Call& call) {
  if (!has_reference_) throw Unavailable("there is no reference to check against");
  return attempt(call, [&](const auto& launch) {
    run_once(launch);
    return outcome_of(copies_.check_against_reference());
  });
}

Outcome LocalRunner::run_into(const Call& call, std::byte* written) {
  return attempt(call, [&](const auto& launch) {
    run_once(launch);
    copies_.download_written(written);
    return outcome_of(copies_.check_off_limits());
  });
}

Outcome LocalRunner::inspect(const Call& call, const Judge& judge) {
  if (!results_) results_.emplace(copies_.snapshot().layout().written_size);
  std::byte* written = results_->data();
  Outcome outcome = run_into(call, written);
  return outcome.status == Status::ok ? ask(judge, copies_.snapshot(), written) : outcome;
}

Outcome LocalRunner::time(const Call& call, int runs, bool cold) {
  return attempt(call, [&](const auto& launch) {
    std::vector<double> times =
        device_.time(runs, [&] { copies_.restore(); }, launch, cold, copies_.stream());
    if (Copies::Fault fault = copies_.check_read_only()) return outcome_of(std::move(fault));
    return Outcome{.times = std::move(times)};
  });
}

}  // namespace hone::trial
