#include "engine/trial/local_runner.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>

#include "backends/fit.h"
#include "engine/trial/judging.h"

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

std::string bytes_of(const Parameter& parameter, const Copies& copies) {
  if (!parameter.tensor) return parameter.bytes;
  const void* address = copies.address_of(*parameter.tensor);
  return {reinterpret_cast<const char*>(&address), sizeof address};
}

Outcome outcome_of(Copies::Fault fault) {
  return fault ? Outcome{Status::wrong_result, std::move(*fault)} : Outcome{};
}

}  // namespace

LocalRunner::LocalRunner(backend::Device& device, std::shared_ptr<const Snapshot> snapshot)
    : device_(device), copies_(or_unavailable([&] { return Copies(device, std::move(snapshot)); })) {
  or_unavailable([&] { copies_.reload(); });
}

const backend::Function& LocalRunner::load(const std::shared_ptr<const backend::Artifact>& artifact) {
  std::unique_ptr<backend::Function>& function = functions_[artifact];
  if (!function) function = device_.load(*artifact);
  return *function;
}

template <class Trial>
Outcome LocalRunner::attempt(const Call& call, const Trial& trial) {
  // After a fault that only a new process clears, this fails, and the next candidate is not blamed.
  if (needs_reload_) or_unavailable([&] { copies_.reload(); });
  needs_reload_ = false;

  std::vector<std::string> values;
  std::vector<void*> parameters;
  values.reserve(call.parameters.size());
  parameters.reserve(call.parameters.size());
  for (const Parameter& parameter : call.parameters) {
    parameters.push_back(values.emplace_back(bytes_of(parameter, copies_)).data());
  }
  const bool is_empty = std::ranges::count(call.geometry.grid, 0U) != 0;

  try {
    const backend::Function& function = load(call.artifact);
    backend::Geometry geometry = call.geometry;
    if (const backend::Misfit misfit = fit(function, geometry); misfit != backend::Misfit::none)
      return {Status::does_not_fit, describe(misfit, function, geometry)};
    // Stays set if anything is thrown before the read-only regions have been checked.
    needs_reload_ = true;
    Outcome outcome = trial([&] {
      if (!is_empty) function.launch(geometry, parameters.data(), copies_.stream());
    });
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
  return attempt(call, [&](const auto& launch) {
    run_once(launch);
    if (Copies::Fault fault = copies_.keep_as_reference()) return outcome_of(std::move(fault));
    run_once(launch);
    if (const Copies::Fault fault = copies_.check_against_reference()) {
      return outcome_of("a second run disagrees with the first: " + *fault);
    }
    has_reference_ = true;
    return Outcome{};
  });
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
