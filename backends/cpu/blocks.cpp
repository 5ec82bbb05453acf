#include "backends/cpu/blocks.h"

#include <fmt/format.h>
#include <hone/error.h>

#include <algorithm>
#include <new>
#include <numeric>

namespace hone::backend::cpu {
namespace {

constexpr std::size_t cache_line = 64;
/// Blocks that take turns cover several pages of each array at each turn, and still fit on the stack.
constexpr std::size_t batch_threads = 8192, batch_bytes = 384 << 10;
/// Blocks that run by rounds keep nothing, and memory is read fastest in runs of 100 KiB and more.
constexpr std::size_t round_threads = 65536;

constexpr std::size_t round_up(std::size_t bytes, std::size_t step) {
  return (bytes + step - 1) & ~(step - 1);
}

Wait advance_cluster(std::span<Scheduler> blocks) {
  for (;;) {
    Wait pause = Wait::nothing;
    const Scheduler *at_cluster = nullptr, *at_grid = nullptr;
    for (Scheduler& block : blocks) {
      if (block.state() == Wait::turn || block.state() == Wait::poll) block.advance();
      if (block.state() == Wait::cluster) at_cluster = &block;
      if (block.state() == Wait::grid) at_grid = &block;
      if (block.state() == Wait::turn || (block.state() == Wait::poll && pause != Wait::turn))
        pause = block.state();
    }
    if (pause != Wait::nothing) return pause;
    if (at_cluster == nullptr) return at_grid != nullptr ? Wait::grid : Wait::nothing;
    if (at_grid != nullptr) {
      throw DeviceError(fmt::format("{}: {} waits here for its cluster, but {} waits for the grid at {}",
                                    at_cluster->barrier().where, at_cluster->name(), at_grid->name(),
                                    at_grid->barrier().where));
    }
    for (Scheduler& block : blocks) {
      if (block.state() == Wait::cluster) block.release();
    }
  }
}

}  // namespace

Blocks::Blocks(const KernelRecord& kernel, const Geometry& geometry, const std::byte* arguments)
    : kernel_(kernel),
      model_{.cluster = geometry.cluster,
             .is_cooperative = geometry.is_cooperative ? 1U : 0U,
             .shared_stride = static_cast<std::uint32_t>(
                 round_up(kernel.static_shared + geometry.shared + 2 * shared_margin, max_alignment)),
             .grid = geometry.grid,
             .extent = geometry.block,
             .dynamic_shared = geometry.shared,
             .arguments = arguments},
      threads_(geometry.threads()),
      units_(std::uint64_t{geometry.grid[0]} * geometry.grid[1] * geometry.grid[2]) {
  const std::size_t threads = kernel.places != nullptr ? round_up(threads_, warp_size) : kernel.gang_size;
  parts_[0] = threads * kernel.locals_bytes;
  parts_[1] = threads * kernel.thread_frame_bytes;
  if (kernel.places != nullptr) {
    const std::size_t gangs = threads / kernel.gang_size;
    parts_[2] = gangs * kernel.gang_frame_bytes;
    parts_[3] = threads * sizeof(std::uint32_t);
    parts_[4] = gangs * sizeof(std::uint32_t);
    parts_[5] = threads * sizeof(Exchange);
    unit_size_ = geometry.cluster_blocks();
    if (unit_size_ != 1) units_ /= unit_size_;
  }
  for (std::size_t& part : parts_) part = round_up(part, cache_line);
  block_bytes_ = model_.shared_stride +
                 round_up(std::accumulate(parts_.begin(), parts_.end(), std::size_t{0}), max_alignment) +
                 round_up(sizeof(Scheduler), cache_line);
  if (kernel.takes_turns == 0) return;
  batch_ = std::clamp<std::uint64_t>(
      may_wait() ? std::min(batch_bytes / bytes_for(1), batch_threads / threads) : round_threads / threads_,
      1, units_);
}

Block Blocks::place_block(std::byte* shared, std::byte* rest) const {
  std::array<std::byte*, 6> at{};
  for (std::size_t i = 0; i < at.size(); rest += parts_[i++]) at[i] = rest;
  Block block = model_;
  block.shared = shared;
  block.locals = at[0];
  block.thread_frames = at[1];
  block.gang_frames = at[2];
  block.thread_places = reinterpret_cast<std::uint32_t*>(at[3]);
  block.gang_places = reinterpret_cast<std::uint32_t*>(at[4]);
  block.exchanges = reinterpret_cast<Exchange*>(at[5]);
  return block;
}

/// Units, and the blocks in one, are numbered with x varying fastest.
std::array<std::uint32_t, 3> Blocks::index_of(std::uint64_t unit, std::uint32_t rank) const {
  if (unit_size_ == 1 && unit < model_.grid[0]) return {static_cast<std::uint32_t>(unit), 0, 0};
  std::array<std::uint32_t, 3> index{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint32_t size = unit_size_ == 1 ? 1 : model_.cluster[axis], count = model_.grid[axis] / size;
    index[axis] = static_cast<std::uint32_t>(unit % count) * size + rank % size;
    unit /= count;
    rank /= size;
  }
  return index;
}

/// The memory holds a margin, the shared memory of each block, the arrays of each, then the Schedulers.
std::span<Scheduler> Blocks::start(std::uint64_t first, std::uint64_t count, std::byte* memory) const {
  static_assert(std::is_trivially_destructible_v<Scheduler> && shared_margin <= max_alignment);
  const std::size_t blocks = count * unit_size_;
  const std::size_t arrays = block_bytes_ - model_.shared_stride - round_up(sizeof(Scheduler), cache_line);
  std::byte *const shared = memory + max_alignment, *const rest = shared + blocks * model_.shared_stride;
  auto* const schedulers = reinterpret_cast<Scheduler*>(rest + blocks * arrays);
  for (std::size_t i = 0; i < blocks; ++i) {
    new (schedulers + i)
        Scheduler(kernel_, place_block(shared + i * model_.shared_stride, rest + i * arrays));
  }
  restart({schedulers, blocks}, first);
  return {schedulers, blocks};
}

void Blocks::restart(std::span<Scheduler> blocks, std::uint64_t unit) const {
  std::uint32_t rank = 0;
  for (Scheduler& block : blocks) {
    if (unit_size_ == 1 && unit < model_.grid[0]) {
      block.start({static_cast<std::uint32_t>(unit), 0, 0});
    } else {
      block.start(index_of(unit, rank));
    }
    if (++rank != unit_size_) continue;
    rank = 0;
    ++unit;
  }
}

Wait Blocks::advance(std::span<Scheduler> blocks) const {
  for (;;) {
    bool takes_turn = false, polls = false, waits = false;
    for (std::size_t first = 0; first < blocks.size(); first += unit_size_) {
      const Wait wait = advance_cluster(blocks.subspan(first, unit_size_));
      takes_turn |= wait == Wait::turn;
      polls |= wait == Wait::poll;
      waits |= wait == Wait::grid;
    }
    if (!takes_turn) return polls ? Wait::poll : waits ? Wait::grid : Wait::nothing;
  }
}

void Blocks::run_without_waits(std::uint64_t first, std::uint64_t end, std::byte* memory) const {
  Block block = place_block(memory + max_alignment, memory + max_alignment + model_.shared_stride);
  Run* const runner = kernel_.has_gangs_for(model_.extent) ? kernel_.run_gangs : kernel_.run_threads;
  const std::array<std::uint32_t, 3> start = index_of(first, 0);
  do {
    block.wants_round = 0;
    block.index = start;
    for (std::uint64_t left = end - first; left != 0;) {
      auto& [x, y, z] = block.index;
      const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, model_.grid[0] - x));
      runner(&block, 0, threads_, x, x + count, 0);
      left -= count;
      x = 0;
      if (++y == model_.grid[1]) y = 0, ++z;
    }
    ++block.round;
  } while (block.wants_round != 0);
}

}  // namespace hone::backend::cpu
