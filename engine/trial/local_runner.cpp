#include "engine/trial/local_runner.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <new>

#include "backends/out_of_memory.h"
#include "engine/trial/ends.h"
#include "engine/trial/judging.h"
#include "engine/trial/replay.h"
#include "engine/trial/variety.h"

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

Outcome outcome_of(std::optional<Fault> fault) {
  if (!fault) return {};
  return {
      .status = Status::wrong_result, .detail = std::move(fault->detail), .is_overrun = fault->is_overrun};
}

Outcome short_of_memory(std::string detail) {
  return {.status = Status::does_not_fit, .detail = std::move(detail), .is_transient = true};
}

Variety least_variety(Copies& copies) {
  Variety least = Variety::ample;
  for (const Placed& tensor : copies.snapshot().layout().tensors) {
    if (tensor.spec.written && is_floating(tensor.spec.dtype))
      least =
          std::max(least, variety_of(tensor, copies.snapshot().data(), copies.working_on_host(tensor.span)));
  }
  return least;
}

cache::Digest digest_of(const std::vector<Doubts>& doubts) {
  cache::Writer writer;
  for (const auto& [tensor, elements] : doubts) {
    for (const Doubt& doubt : elements) writer(tensor, doubt.offset, doubt.value);
  }
  return cache::digest_of(writer.take());
}

}  // namespace

LocalRunner::LocalRunner(backend::Device& device, std::shared_ptr<const Snapshot> snapshot,
                         std::function<void()> on_attempt, std::size_t margin)
    : device_(device),
      on_attempt_(std::move(on_attempt)),
      copies_(or_unavailable([&] { return Copies(device, std::move(snapshot), margin); })),
      scratch_(device, copies_.stream()) {
  or_unavailable([&] { copies_.reload(); });
}

void* LocalRunner::resolve(const Address& address) const {
  void* base = address.base == Address::Base::tensor ? copies_.address_of(address.index)
                                                     : scratch_.address_of(address.index);
  return static_cast<std::byte*>(base) + address.offset;
}

Outcome LocalRunner::attempt(const Call& call,
                             const std::function<Outcome(const std::function<void()>&)>& trial) {
  // After a fault that only a new process clears, this fails, and the next candidate is not blamed.
  if (needs_reload_) or_unavailable([&] { copies_.reload(); });
  needs_reload_ = false;
  if (on_attempt_) on_attempt_();

  try {
    std::vector<const backend::Function*> functions;
    functions.reserve(call.artifacts.size());
    for (const auto& artifact : call.artifacts) {
      std::unique_ptr<backend::Function>& function = functions_[artifact];
      if (!function) function = device_.load(*artifact);
      functions.push_back(function.get());
    }
    if (!scratch_.arrange(call.scratch))
      return short_of_memory("the device has too little memory for its scratch");
    const Replay replay(device_, call, functions,
                        [this](const Address& address) { return resolve(address); });
    if (replay.misfit()) return {Status::does_not_fit, *replay.misfit()};
    // Stays set if anything is thrown before the read-only regions have been checked.
    needs_reload_ = true;
    scratch_.poison();
    Outcome outcome = trial([&] { replay.queue(copies_.stream()); });
    if (std::optional<std::string> stray = scratch_.check_guards()) {
      crashed_ = true;
      return outcome_of(Fault{std::move(*stray), true});
    }
    needs_reload_ = outcome.status != Status::ok;
    return outcome;
  } catch (const backend::OutOfMemory& error) {
    return short_of_memory(error.what());
  } catch (const std::bad_alloc&) {
    return short_of_memory("the host has too little memory for its trial");
  } catch (const DeviceError& error) {
    crashed_ = true;
    return {Status::crashed, error.what()};
  }
}

Outcome LocalRunner::run(const Call& call, const std::function<void()>& prepare, const Examination& examine) {
  return attempt(call, [&](const auto& launch) {
    prepare();
    launch();
    device_.synchronize(copies_.stream());
    std::optional<Fault> fault = copies_.check_guards();
    return outcome_of(fault ? std::move(fault) : examine());
  });
}

Outcome LocalRunner::set_reference(const Call& call) {
  reference_.reset();
  explained_.clear();
  const Layout& layout = copies_.snapshot().layout();
  const auto output = std::ranges::find_if(layout.tensors, [&](const Placed& tensor) {
    return tensor.span.size() != 0 && layout.is_poisoned(tensor);
  });
  bool changed_nothing = false;
  Variety variety = Variety::ample;
  Outcome outcome = run(
      call, [&] { copies_.restore(); },
      [&] {
        copies_.keep_as_reference();
        changed_nothing = copies_.is_unchanged();
        variety = changed_nothing ? Variety::flat : least_variety(copies_);
        std::optional<Fault> fault = copies_.check_gaps();
        return fault ? fault : copies_.check_read_only();
      });
  if (outcome.status != Status::ok) return outcome;

  std::string unwritten;
  if (output != layout.tensors.end()) {
    const auto prepare = [&] {
      copies_.restore();
      copies_.poison_again();
    };
    outcome = run(call, prepare, [&] { return copies_.check_outputs(unwritten); });
    if (outcome.status != Status::ok) return outcome;
    // A reference that did no work, as in a warm-up with n = 0, would agree with anything.
    if (changed_nothing && !unwritten.empty())
      return {.status = Status::wrong_result,
              .detail = fmt::format("it wrote nothing, though '{}' is an output", output->spec.name),
              .changed_nothing = true};
  }

  reference_ = call;
  outcome = check(call);
  if (outcome.status == Status::ok)
    return {.unwritten = std::move(unwritten), .changed_nothing = changed_nothing, .variety = variety};
  reference_.reset();
  if (outcome.status == Status::wrong_result && !outcome.is_overrun)
    outcome.detail =
        "a second run, with other values around its tensors, disagrees with the first: " + outcome.detail;
  return outcome;
}

Outcome LocalRunner::check(const Call& call) {
  if (!reference_) throw Unavailable("there is no reference to check against");
  const Outcome first = check_amid(call, Surroundings::huge_positive);
  return first.status == Status::ok ? check_amid(call, Surroundings::huge_negative) : first;
}

Outcome LocalRunner::probe_ends() {
  if (!reference_) throw Unavailable("there is no reference to probe");
  const Layout& layout = copies_.snapshot().layout();
  const std::byte* block = copies_.snapshot().data();
  Outcome found;
  for (std::uint32_t i = 0; i < layout.tensors.size(); ++i) {
    const Placed& tensor = layout.tensors[i];
    if (!may_hide_extremes(layout, tensor, block)) continue;
    // For each written tensor, how many results those ends change. Empty if the run fails.
    const auto reach_of = [&](const Ends& ends) {
      std::vector<std::size_t> counts;
      const auto prepare = [&] {
        copies_.restore();
        for (const int end : {0, 1}) copies_.put(ends.offsets[end], &ends.bits[end], tensor.spec.item_size);
      };
      run(*reference_, prepare, [&] {
        counts = copies_.count_differences();
        for (const std::size_t offset : ends.offsets)
          copies_.put(offset, block + offset, tensor.spec.item_size);
        return std::nullopt;
      });
      return counts;
    };
    const std::vector<std::size_t> plain = reach_of(plain_ends(tensor, block));
    if (plain.empty() || is_tainted()) break;
    bool is_selected_from = std::ranges::max(plain) == 0;
    if (const auto ends = is_selected_from ? std::nullopt : extreme_ends(tensor, block)) {
      const std::vector<std::size_t> extreme = reach_of(*ends);
      // Two changes may cancel, and a result may round to what it was.
      for (std::size_t j = 0; j < extreme.size(); ++j) is_selected_from |= extreme[j] > 2 * plain[j];
    }
    if (is_selected_from) found.selected_from.push_back(i);
    if (is_tainted()) break;
  }
  return found;
}

Outcome LocalRunner::check_amid(const Call& call, Surroundings surroundings) {
  std::vector<Doubts> doubts;
  const auto prepare = [&] {
    copies_.restore();
    copies_.surround(surroundings);
  };
  Outcome outcome = run(call, prepare, [&] {
    std::optional<Fault> fault = copies_.check_against_reference();
    // What a first run does to an input is still there after the second.
    if (!fault && surroundings == Surroundings::huge_positive) return fault;
    if (std::optional<Fault> stray = copies_.check_read_only()) return stray;
    if (fault) doubts = std::move(fault->doubts);
    return fault;
  });
  if (doubts.empty() || outcome.is_overrun || outcome.status != Status::wrong_result) return outcome;
  return differs_by_rounding(call, doubts, outcome) ? Outcome() : outcome;
}

bool LocalRunner::differs_by_rounding(const Call& call, const std::vector<Doubts>& doubts, Outcome& outcome) {
  const cache::Digest digest = digest_of(doubts);
  if (explained_.contains(digest)) return true;
  const Layout& layout = copies_.snapshot().layout();
  const Rerun rerun = [&](Side side, const std::byte* inputs) {
    const std::byte* results = nullptr;
    const bool is_first = side == Side::reference;
    const Outcome again = run(
        is_first ? *reference_ : call,
        [&] { copies_.load(inputs, {0, is_first ? layout.size : layout.written_size}); },
        [&] {
          results = copies_.working_on_host({0, layout.written_size});
          return std::nullopt;
        });
    if (again.is_transient) outcome = again;
    return again.status == Status::ok ? results : nullptr;
  };
  const bool is_explained = is_rounding(copies_.snapshot(), doubts, rerun);
  needs_reload_ = true;
  if (is_explained) explained_.insert(digest);
  return is_explained;
}

Outcome LocalRunner::run_into(const Call& call, Surroundings surroundings, std::byte* written) {
  const auto prepare = [&] {
    copies_.restore();
    copies_.surround(surroundings);
  };
  return run(call, prepare, [&] {
    copies_.download_written(written);
    std::optional<Fault> fault = copies_.check_read_only();
    return fault ? fault : copies_.check_gaps();
  });
}

Outcome LocalRunner::inspect(const Call& call, const Judge& judge) {
  if (!results_) results_.emplace(copies_.snapshot().layout().written_size);
  return inspect_runs(judge, copies_.snapshot(), [&](Surroundings surroundings, const std::byte*& written) {
    written = results_->data();
    return run_into(call, surroundings, results_->data());
  });
}

Outcome LocalRunner::time(const Call& call, int runs, bool cold) {
  return attempt(call, [&](const auto& launch) {
    std::vector<double> times =
        device_.time(runs, [&] { copies_.restore(); }, launch, cold, copies_.stream());
    std::optional<Fault> fault = copies_.check_guards();
    if (!fault) fault = copies_.check_read_only();
    return fault ? outcome_of(std::move(fault)) : Outcome{.times = std::move(times)};
  });
}

}  // namespace hone::trial
