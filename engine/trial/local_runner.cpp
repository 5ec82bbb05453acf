#include "engine/trial/local_runner.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <new>

#include "backends/out_of_memory.h"
#include "engine/trial/judging.h"
#include "engine/trial/memory/host_memory.h"
#include "engine/trial/replay.h"
#include "engine/trial/starting_values.h"
#include "engine/trial/values/decoding.h"
#include "engine/trial/values/ends.h"

namespace hone::trial {
namespace {

using Status = Outcome::Status;
using Scan = Copies::Scan;

/// For work of the runner's own, whose failure is no candidate's fault.
template <class Action>
auto or_unavailable(const Action& action) {
  try {
    return action();
  } catch (const DeviceError& error) {
    throw Disturbance(fmt::format("cannot copy the tensors for trials: {}", error.what()));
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

cache::Digest digest_of(const std::vector<Doubts>& doubts) {
  cache::Writer writer;
  for (const auto& [tensor, elements] : doubts) {
    for (const Doubt& doubt : elements) writer(tensor, doubt.offset, doubt.value);
  }
  return cache::digest_of(writer.take());
}

/// Spots that lie close together come to the host in one piece.
std::vector<double> read_spots(Copies& copies, std::span<const Spot> spots) {
  std::vector<double> values;
  values.reserve(spots.size());
  for (auto spot = spots.begin(); spot != spots.end();) {
    Range range{spot->offset, spot->offset};
    auto next = spot;
    for (; next != spots.end() && next->offset >= range.end && next->offset - range.begin < cell_size; ++next)
      range.end = next->offset + size_of(next->dtype);
    const std::vector<std::byte> bytes = copies.staging().read(copies.working(), range);
    for (; spot != next; ++spot)
      values.push_back(decode_float(spot->dtype, &bytes[spot->offset - range.begin]));
  }
  return values;
}

/// A write to an input or into a gap, by a call that has no reference.
std::optional<Fault> misplaced_write(Copies& copies) {
  std::optional<StrayWrite> stray = copies.changed_gap(copies.changed_cells());
  if (!stray) stray = copies.changed_input();
  if (!stray) copies.add_to_footprint();
  return fault_of(std::move(stray));
}

}  // namespace

LocalRunner::LocalRunner(backend::Device& device, std::function<void()> on_attempt)
    : device_(device),
      on_attempt_(std::move(on_attempt)),
      staging_(or_unavailable([&] { return Staging(device); })) {}

void LocalRunner::attach(std::shared_ptr<Snapshot> snapshot, CopyOptions options) {
  detach();
  staging_.set_limit(snapshot->spare());
  copies_.emplace(staging_, std::move(snapshot), options);
  scratch_.emplace(device_, staging_.stream());
}

void LocalRunner::detach() {
  seed({});
  copies_.reset();
  scratch_.reset();
  results_ = {};
  std::erase_if(functions_, [](const auto& loaded) { return loaded.first.use_count() == 1; });
}

void LocalRunner::seed(std::vector<Seed> seeds) {
  is_seeded_ = !seeds.empty();
  seeds_ = std::move(seeds);
  reference_.reset();
  expected_.reset();
}

Copies& LocalRunner::copies() {
  if (!copies_) throw Unavailable("no snapshot has been attached");
  // After a fault that only a new process clears, this fails, and the next candidate is not blamed.
  or_unavailable([&] {
    if (seeds_) {
      Contents contents(copies_->snapshot().data());
      poison_outputs(copies_->layout(), Poison::first, contents, staging_);
      apply_seeds(copies_->layout(), *seeds_, contents, staging_);
      copies_->start_from(std::move(contents));
    } else if (needs_reload_) {
      copies_->reload();
    }
  });
  seeds_.reset();
  needs_reload_ = false;
  return *copies_;
}

Outcome LocalRunner::survey() {
  const Copies& own = copies();
  Outcome found;
  for (const Placed& tensor : own.layout().tensors) {
    const auto look = [&] {
      return dullness_of(excerpt_of(tensor, own.start(), staging_).tensor, tensor.spec);
    };
    found.dullness.push_back(own.layout().is_poisoned(tensor) ? Dullness() : or_unavailable(look));
  }
  return found;
}

void* LocalRunner::resolve(const Address& address) const {
  void* base = address.base == Address::Base::tensor ? copies_->address_of(address.index)
                                                     : scratch_->address_of(address.index);
  return static_cast<std::byte*>(base) + address.offset;
}

Outcome LocalRunner::attempt(const Call& call,
                             const std::function<Outcome(const std::function<void()>&)>& trial) {
  copies();
  if (on_attempt_) on_attempt_();

  try {
    std::vector<const backend::Function*> functions;
    functions.reserve(call.artifacts.size());
    for (const auto& artifact : call.artifacts) {
      std::unique_ptr<backend::Function>& function = functions_[artifact];
      if (!function) function = device_.load(*artifact);
      functions.push_back(function.get());
    }
    const std::optional<Resources> resources = resources_of(device_, call, functions);
    if (!scratch_->arrange(call.scratch))
      return short_of_memory("the device has too little memory for its scratch");
    const Replay replay(device_, call, functions,
                        [this](const Address& address) { return resolve(address); });
    if (replay.misfit())
      return {.status = Status::does_not_fit, .detail = *replay.misfit(), .resources = resources};
    // Stays set if anything is thrown before the copies have been scanned.
    needs_reload_ = true;
    scratch_->poison();
    Outcome outcome = trial([&] { replay.queue(staging_.stream()); });
    outcome.resources = resources;
    is_tainted_ |= copies_->was_overrun();
    if (std::optional<std::string> stray = scratch_->check_guards()) {
      is_tainted_ = true;
      return outcome_of(Fault{std::move(*stray), true});
    }
    needs_reload_ = false;
    // It may have left its own variables in disorder, and a later tuning may use the same kernel.
    for (const auto& artifact : outcome.status != Status::ok ? call.artifacts : decltype(call.artifacts)())
      functions_.erase(artifact);
    return outcome;
  } catch (const backend::OutOfMemory& error) {
    return short_of_memory(error.what());
  } catch (const std::bad_alloc&) {
    return short_of_memory("the host has too little memory for its trial");
  } catch (const DeviceError& error) {
    is_tainted_ = true;
    return {Status::crashed, error.what()};
  }
}

Outcome LocalRunner::run(const Call& call, const Run& how) {
  return attempt(call, [&](const auto& launch) {
    copies_->restore(how.surroundings);
    if (how.prepare) how.prepare();
    launch();
    copies_->scan(how.scan);
    std::optional<Fault> fault = fault_of(copies_->overrun());
    return outcome_of(fault ? std::move(fault) : how.examine());
  });
}

Outcome LocalRunner::set_reference(const Call& call) {
  reference_.reset();
  expected_.reset();
  explained_.clear();
  const Layout& layout = copies().layout();
  if (copies_->is_sparse()) or_unavailable([&] { copies_->scan(Scan::all); });
  const auto keep = [&] {
    std::optional<Fault> fault = misplaced_write(*copies_);
    if (!fault) expected_.emplace(*copies_);
    return fault;
  };
  Outcome outcome = run(call, {.examine = keep});
  if (outcome.status != Status::ok) return outcome;

  std::string unwritten;
  const auto is_output = [&](const Placed& tensor) {
    return tensor.span.size() != 0 && layout.is_poisoned(tensor);
  };
  if (const auto output = std::ranges::find_if(layout.tensors, is_output);
      output != layout.tensors.end() && (!is_seeded_ || expected_->changed_nothing())) {
    Contents second = copies_->start();
    const auto poison_again = [&] {
      poison_outputs(layout, Poison::second, second, staging_);
      for (const Placed& tensor : layout.tensors) {
        std::vector<backend::Move> moves;
        if (is_output(tensor)) second.add_moves(tensor.span, copies_->touch(tensor.span), moves);
        device_.copy_all(moves, staging_.stream());
      }
    };
    outcome = run(call, {.scan = copies_->routine_scan(), .prepare = poison_again, .examine = [&] {
                           return expected_->check_outputs(unwritten);
                         }});
    if (outcome.status != Status::ok) return outcome;
    // A reference that did no work, as in a warm-up with n = 0, would agree with anything.
    if (expected_->changed_nothing() && !unwritten.empty())
      return {.status = Status::wrong_result,
              .detail = fmt::format("it wrote nothing, though '{}' is an output", output->spec.name),
              .changed_nothing = true};
  }

  reference_ = call;
  outcome = check(call);
  if (outcome.status == Status::ok) {
    return {.unwritten = std::move(unwritten),
            .changed_nothing = expected_->changed_nothing(),
            .variety = expected_->variety()};
  }
  reference_.reset();
  if (outcome.status == Status::wrong_result && !outcome.is_overrun)
    outcome.detail =
        "a second run, with other values around its tensors, disagrees with the first: " + outcome.detail;
  return outcome;
}

Outcome LocalRunner::check(const Call& call) {
  if (!reference_) throw Unavailable("there is no reference to check against");
  if (copies().is_sparse()) {
    if (std::optional<Outcome> outcome = check_at_a_glance(call)) return std::move(*outcome);
    or_unavailable([&] { copies_->scan(Scan::all); });
  }
  const Outcome first = check_amid(call, Surroundings::huge_positive);
  return first.status == Status::ok ? check_amid(call, Surroundings::huge_negative) : first;
}

std::optional<Outcome> LocalRunner::check_at_a_glance(const Call& call) {
  bool is_clear = true;
  const auto examine = [&] {
    is_clear = !copies_->has_left_footprint() && !expected_->compare();
    return std::nullopt;
  };
  // What the runs do elsewhere adds up until the last scan. Their number is odd, since a second swap or
  // negation would undo the first.
  for (const auto surroundings :
       {Surroundings::huge_positive, Surroundings::huge_negative, Surroundings::plain}) {
    const Scan scan = surroundings == Surroundings::plain ? Scan::all : Scan::footprint;
    Outcome outcome = run(call, {.surroundings = surroundings, .scan = scan, .examine = examine});
    if (outcome.status != Status::ok) return outcome;
    if (!is_clear) return std::nullopt;
  }
  return Outcome();
}

Outcome LocalRunner::probe_ends() {
  if (!reference_) throw Unavailable("there is no reference to probe");
  const Layout& layout = copies().layout();
  Outcome found;
  for (std::uint32_t i = 0; i < layout.tensors.size() && !is_tainted(); ++i) {
    const Placed& tensor = layout.tensors[i];
    if (tensor.spec.dtype == DType::opaque || tensor.elements.count() < min_elements_for_extremes ||
        layout.is_poisoned(tensor) || layout.is_punned(tensor))
      continue;
    const Excerpt excerpt = or_unavailable([&] { return excerpt_of(tensor, copies_->start(), staging_); });
    // Sorted values have their extremes at the ends already.
    if (const Trend trend = trend_of(excerpt.tensor); !trend.rises || !trend.falls) continue;
    const std::vector<std::size_t> plain = reach_of(tensor, plain_ends(excerpt.tensor));
    if (plain.empty() || is_tainted()) break;
    bool is_selected_from = std::ranges::max(plain) == 0;
    if (const auto ends = is_selected_from ? std::nullopt : extreme_ends(excerpt.tensor)) {
      const std::vector<std::size_t> extreme = reach_of(tensor, *ends);
      // Two changes may cancel, and a result may round to what it was.
      for (std::size_t j = 0; j < extreme.size(); ++j) is_selected_from |= extreme[j] > 2 * plain[j];
    }
    if (is_selected_from) found.selected_from.push_back(i);
  }
  return found;
}

std::vector<std::size_t> LocalRunner::reach_of(const Placed& tensor,
                                               const std::array<std::uint64_t, 2>& ends) {
  const std::size_t size = tensor.spec.item_size;
  const std::array<Range, 2> places{
      {{tensor.span.begin, tensor.span.begin + size}, {tensor.span.end - size, tensor.span.end}}};
  for (const Range& place : places) or_unavailable([&] { copies().unshare(place); });
  std::vector<std::size_t> counts;
  const auto put_ends = [&] {
    for (const int end : {0, 1})
      device_.upload(copies_->touch(places[end]), &ends[end], size, staging_.stream());
  };
  const auto count = [&] {
    counts = expected_->count_differences();
    return std::nullopt;
  };
  const Outcome outcome =
      run(*reference_, {.scan = copies_->routine_scan(), .prepare = put_ends, .examine = count});
  if (outcome.is_transient) throw Disturbance(outcome.detail);
  return counts;
}

Outcome LocalRunner::check_amid(const Call& call, Surroundings surroundings) {
  std::vector<Doubts> doubts;
  const auto examine = [&] {
    if (std::optional<StrayWrite> stray = copies_->changed_input()) return fault_of(std::move(stray));
    std::optional<Fault> fault = expected_->compare();
    if (fault) doubts = std::move(fault->doubts);
    if (!fault || !doubts.empty()) copies_->add_to_footprint();
    return fault;
  };
  Outcome outcome = run(call, {.surroundings = surroundings, .examine = examine});
  if (doubts.empty() || outcome.is_overrun || outcome.status != Status::wrong_result) return outcome;
  return differs_by_rounding(call, doubts, outcome) ? Outcome() : outcome;
}

bool LocalRunner::differs_by_rounding(const Call& call, const std::vector<Doubts>& doubts, Outcome& outcome) {
  const cache::Digest digest = digest_of(doubts);
  if (explained_.contains(digest)) return true;
  const Rerun rerun = [&](Side side, std::span<const Nudge> nudges, std::span<const Spot> spots) {
    const auto range_of = [](const Nudge& nudge) {
      return Range{nudge.offset, nudge.offset + nudge.elements.count * nudge.elements.step};
    };
    for (const Nudge& nudge : nudges) or_unavailable([&] { copies().unshare(range_of(nudge)); });
    Readings readings;
    const auto prepare = [&] {
      for (Nudge nudge : nudges) {
        nudge.elements.first = copies_->touch(range_of(nudge));
        device_.nudge(nudge.elements, staging_.stream());
      }
      if (side == Side::reference) readings.before = read_spots(*copies_, spots);
    };
    const auto examine = [&] {
      readings.after = read_spots(*copies_, spots);
      return std::nullopt;
    };
    const Outcome again =
        run(side == Side::reference ? *reference_ : call, {.prepare = prepare, .examine = examine});
    if (again.is_transient) outcome = again;
    return again.status == Status::ok ? std::optional(std::move(readings)) : std::nullopt;
  };
  const bool is_explained = is_rounding(copies_->layout(), doubts, rerun);
  if (is_explained) explained_.insert(digest);
  return is_explained;
}

Outcome LocalRunner::run_into(const Call& call, Surroundings surroundings, std::byte* written) {
  const auto examine = [&] {
    for (const Region& region : copies_->layout().regions) {
      if (region.range.begin < copies_->layout().written_size)
        staging_.read(copies_->working(), region.range, written + region.range.begin);
    }
    return misplaced_write(*copies_);
  };
  return run(call, {.surroundings = surroundings, .examine = examine});
}

Outcome LocalRunner::inspect(const Call& call, const Judge& judge) {
  const std::size_t size = copies().layout().written_size;
  if (results_.size() != size) require_host_memory(size);
  results_.resize(size);
  return inspect_runs(judge, copies_->snapshot(), [&](Surroundings surroundings, const std::byte*& written) {
    written = results_.data();
    return run_into(call, surroundings, results_.data());
  });
}

Outcome LocalRunner::time(const Call& call, int runs, bool cold) {
  return attempt(call, [&](const auto& launch) {
    std::vector<double> times =
        device_.time(runs, [&] { copies_->restore_footprint(); }, launch, cold, staging_.stream());
    copies_->scan(copies_->routine_scan());
    std::optional<StrayWrite> stray = copies_->overrun();
    if (!stray) stray = copies_->changed_input();
    if (stray) return outcome_of(fault_of(std::move(stray)));
    copies_->add_to_footprint();
    return Outcome{.times = std::move(times)};
  });
}

}  // namespace hone::trial
