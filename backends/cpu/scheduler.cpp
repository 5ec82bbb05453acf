#include "backends/cpu/scheduler.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <bit>
#include <span>

namespace hone::backend::cpu {
namespace {

/// Rounds in which no polling lane comes free, after which the others go on: they may hold a lock.
constexpr unsigned polls_before_step = 4;

template <class Visit>
void for_each_bit(std::uint32_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::uint32_t>(std::countr_zero(bits)));
}

void let_go(std::span<std::uint32_t> places) {
  for (std::uint32_t& code : places) code = code == finished ? code : code & ~held;
}

}  // namespace

Scheduler::Scheduler(const KernelRecord& kernel, const Block& block)
    : kernel_(kernel),
      block_(block),
      threads_(block.extent[0] * block.extent[1] * block.extent[2]),
      gangs_(kernel.has_gangs_for(block.extent) ? threads_ / kernel.gang_size : 0) {}

void Scheduler::start(std::array<std::uint32_t, 3> index) {
  block_.index = index;
  block_.votes = 0;
  holds_ = false;
  state_ = Wait::turn;
  if (gangs_ != 0) {
    std::fill_n(block_.gang_places, gangs_, 0);
    broken_warps_ = 0;
  } else {
    std::fill_n(block_.thread_places, threads_, 0);
    broken_warps_ = ~0U >> (warp_size - 1 - (threads_ - 1) / warp_size);
  }
}

std::uint32_t Scheduler::run(Run* units, std::uint32_t first, std::uint32_t end) {
  return units(&block_, first, end, block_.index[0], block_.index[0] + 1, 0);
}

Wait Scheduler::advance() {
  for (;;) {
    const std::uint32_t code = run(gangs_ != 0 ? kernel_.run_gangs : kernel_.run_threads, 0, threads_);
    // Mostly all are at one place, and need not be looked at one by one.
    const bool agree = code != mixed && (gangs_ == 0 || broken_warps_ == 0);
    if (agree && code == finished) return state_ = Wait::nothing;
    const Wait common = agree ? place(code).wait : Wait::nothing;
    if (common == Wait::turn || common == Wait::poll) return state_ = common;
    state_ = common == Wait::block ? common : settle();
    if (state_ != Wait::block) return state_;
    release();
  }
}

void Scheduler::release() {
  block_.tally = block_.votes;
  block_.votes = 0;
  state_ = Wait::turn;
  if (!holds_) return;
  holds_ = false;
  let_go({block_.gang_places, gangs_});
  for_each_bit(broken_warps_, [&](std::uint32_t warp) {
    const std::uint32_t first = warp * warp_size;
    let_go({block_.thread_places + first, std::min(warp_size, threads_ - first)});
  });
}

/// Takes every thread as far as it gets without the rest of the block.
Wait Scheduler::settle() {
  holds_ = true;
  barrier_ = nullptr;
  pause_ = Wait::nothing;
  for (std::uint32_t gang = 0; gang < gangs_; ++gang) settle_gang(gang);
  for_each_bit(broken_warps_, [&](std::uint32_t warp) {
    const std::uint32_t first = warp * warp_size, count = std::min(warp_size, threads_ - first);
    if (gangs_ != 0) run(kernel_.run_threads, first, first + count);
    settle_warp(first, count);
  });
  if (pause_ != Wait::nothing || barrier_ == nullptr) return pause_;
  if (barrier_->wait == Wait::grid && block_.is_cooperative == 0) {
    throw DeviceError(
        fmt::format("{}: waiting for the whole grid needs the directive `cooperative`", barrier_->where));
  }
  return barrier_->wait;
}

void Scheduler::settle_gang(std::uint32_t gang) {
  std::uint32_t& code = block_.gang_places[gang];
  const std::uint32_t first = gang * kernel_.gang_size, warp = first / warp_size;
  if (code == finished) return;
  if (place(code).wait != Wait::nothing) return note_wait(first, code);
  if ((broken_warps_ >> warp & 1) == 0) {
    const std::uint32_t lane_zero = warp * warp_size;
    std::fill_n(block_.thread_places + lane_zero, std::min(warp_size, threads_ - lane_zero), finished);
    broken_warps_ |= 1U << warp;
  }
  std::fill_n(block_.thread_places + first, kernel_.gang_size, code);
  code = finished;
}

void Scheduler::settle_warp(std::uint32_t first, std::uint32_t count) {
  std::uint32_t* const places = block_.thread_places + first;
  Lanes live = 0, exchanging = 0, polled = 0;
  for (unsigned patience = polls_before_step;;) {
    Lanes stepping = 0, polling = 0;
    live = exchanging = 0;
    for (std::uint32_t lane = 0; lane < count; ++lane) {
      if (places[lane] == finished) continue;
      places[lane] |= held;
      const Wait wait = place(places[lane]).wait;
      live |= 1U << lane;
      if (wait == Wait::shuffle || wait == Wait::ballot) exchanging |= 1U << lane;
      if (wait == Wait::active_mask || wait == Wait::step) stepping |= 1U << lane;
      if (wait == Wait::poll) polling |= 1U << lane;
    }
    Lanes released = exchange(first, live, exchanging);
    // Lanes that leave a loop wait for the rest, for as long as those leave it too.
    if (released == 0 && stepping != 0 && polling != 0 && patience != 0) {
      if (std::popcount(polling) >= std::popcount(polled)) --patience;
      released = polled = polling;
    }
    if (released == 0) {
      released = step(first, stepping);
      patience = polls_before_step;
    }
    if (released == 0) break;
    for_each_bit(released, [&](std::uint32_t lane) { places[lane] &= ~held; });
    run(kernel_.run_threads, first + std::countr_zero(released), first + std::bit_width(released));
  }

  bool may_still_come = false;
  for_each_bit(live & ~exchanging, [&](std::uint32_t lane) {
    note_wait(first + lane, places[lane]);
    may_still_come |= (places[lane] & held) == 0;
  });
  if (exchanging == 0 || may_still_come) return;
  const auto lane = static_cast<std::uint32_t>(std::countr_zero(exchanging));
  const Lanes mask = block_.exchanges[first + lane].mask;
  // One that is not in a warp operation at all, if there is one.
  Lanes absent = mask & live & ~exchanging;
  if (absent == 0) {
    for_each_bit(mask & live, [&](std::uint32_t other) {
      if (block_.exchanges[first + other].mask != mask ||
          place(places[other]).wait != place(places[lane]).wait)
        absent |= 1U << other;
    });
  }
  const auto other = static_cast<std::uint32_t>(std::countr_zero(absent != 0 ? absent : exchanging));
  throw DeviceError(fmt::format(
      "{}: {} of {} waits in a warp operation with mask {:#010x}, but {}, which the mask names, waits at {}; "
      "every lane of a mask that has not returned must make the same call with that mask",
      place(places[lane]).where, thread_name(first + lane), name(), mask, thread_name(first + other),
      place(places[other]).where));
}

/// Completes the warp operations whose lanes have all come, and returns those lanes.
Scheduler::Lanes Scheduler::exchange(std::uint32_t first, Lanes live, Lanes waiting) {
  Exchange* const parts = block_.exchanges + first;
  const auto wait_of = [&](std::uint32_t lane) { return place(block_.thread_places[first + lane]).wait; };
  Lanes released = 0;
  while (waiting != 0) {
    const auto leader = static_cast<std::uint32_t>(std::countr_zero(waiting));
    const Lanes named = parts[leader].mask & live;
    Lanes present = 0, ballot = 0;
    std::array<std::uint32_t, warp_size> values{};
    for_each_bit(waiting, [&](std::uint32_t lane) {
      if (wait_of(lane) != wait_of(leader) || (parts[lane].mask & live) != named) return;
      present |= 1U << lane;
      values[lane] = parts[lane].value;
      ballot |= parts[lane].value != 0 ? 1U << lane : 0;
    });
    waiting &= ~present;
    if ((named & ~present) != 0) continue;
    const bool is_ballot = wait_of(leader) == Wait::ballot;
    for_each_bit(present, [&](std::uint32_t lane) {
      parts[lane].value = is_ballot ? ballot & named : values[parts[lane].source % warp_size];
    });
    released |= present;
  }
  return released;
}

/// The lanes that are furthest behind go first, so that a warp comes together again as on a GPU.
Scheduler::Lanes Scheduler::step(std::uint32_t first, Lanes waiting) {
  const std::uint32_t* const places = block_.thread_places + first;
  std::uint32_t earliest = finished;
  for_each_bit(waiting, [&](std::uint32_t lane) { earliest = std::min(earliest, places[lane]); });
  Lanes there = 0;
  for_each_bit(waiting, [&](std::uint32_t lane) { there |= places[lane] == earliest ? 1U << lane : 0; });
  for_each_bit(there, [&](std::uint32_t lane) { block_.exchanges[first + lane].value = there; });
  return there;
}

/// Holds a thread or gang that is at a barrier, and frees one that only pauses.
void Scheduler::note_wait(std::uint32_t thread, std::uint32_t& code) {
  const Place& at = place(code);
  if (at.wait == Wait::poll || at.wait == Wait::turn) {
    code &= ~held;
    if (pause_ != Wait::turn) pause_ = at.wait;
    return;
  }
  code |= held;
  if (barrier_ == nullptr) {
    barrier_ = &at;
    first_at_barrier_ = thread;
  } else if (barrier_->site != at.site) {
    throw DeviceError(fmt::format(
        "{}: {} of {} waits at this barrier, but {} waits at another, at {}; every thread that has not "
        "returned must reach the same barrier",
        barrier_->where, thread_name(first_at_barrier_), name(), thread_name(thread), at.where));
  }
}

std::string Scheduler::name() const {
  return fmt::format("block ({}, {}, {})", block_.index[0], block_.index[1], block_.index[2]);
}

std::string Scheduler::thread_name(std::uint32_t rank) const {
  const std::uint32_t row = rank / block_.extent[0];
  return fmt::format("thread ({}, {}, {})", rank % block_.extent[0], row % block_.extent[1],
                     row / block_.extent[1]);
}

}  // namespace hone::backend::cpu
