// What the compiler puts in an object file, and what the device hands to it.
//
// A kernel is a state machine. A thread runs from one *place* to the next at which it must wait for others,
// and keeps its values in a frame meanwhile. A *gang* is adjacent threads that run as the lanes of a vector.
// Where they cannot go on together, the gang breaks up: it fills its threads' frames, and they go on alone.
//
// A host with no compiler runs cached binaries of any build of hone. So another layout needs another
// `kernel_symbol`, by which the device tells them apart.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace hone::backend::cpu {

inline constexpr std::uint32_t warp_size = 32;

/// What a thread waits for before it goes on from a place.
enum class Wait : std::uint8_t {
  /// The kernel's start, or where a gang breaks up.
  nothing,
  block,
  cluster,
  grid,
  /// For the lanes of its mask.
  shuffle,
  ballot,
  /// For the lanes of its warp that are at earlier places. The first also learns which lanes are with it.
  active_mask,
  step,
  /// For all others to have had a turn: because it polls memory, or because they work on adjacent data.
  poll,
  turn,
};

struct Place {
  /// "file:line"; null if the thread waits for nothing.
  const char* where;
  /// The same for all copies of one barrier in the source.
  std::uint32_t site;
  Wait wait;
};

/// Places are numbered in the order of the code, from 0. These stand where such a number does.
enum PlaceCode : std::uint32_t {
  /// Added to a place, it keeps the thread or gang there.
  held = 0x80000000,
  finished = 0xFFFFFFFF,
  mixed = 0xFFFFFFFE,
};

/// A thread's part in a warp operation. The result replaces `value`.
struct Exchange {
  std::uint32_t mask;
  std::uint32_t value;
  std::uint32_t source;
};

/// One block and its memory. In a kernel that never waits, the arrays have room for one gang, and there are
/// no places.
struct Block {
  /// `BlockState` of <hone/threads.cuh> repeats the fields up to `dynamic_shared`.
  std::array<std::uint32_t, 3> cluster;
  std::uint32_t is_cooperative;
  /// Bytes from the shared memory of one block of a cluster to that of the next.
  std::uint32_t shared_stride;
  /// Counted before a barrier, and moved to `tally` when it opens.
  std::uint32_t votes;
  std::uint32_t tally;

  std::array<std::uint32_t, 3> index;
  std::array<std::uint32_t, 3> grid;
  std::array<std::uint32_t, 3> extent;
  /// A kernel that never waits may run just this `round` of a loop, and set `wants_round` if any thread has
  /// another.
  std::uint32_t wants_round;
  std::uint32_t dynamic_shared;
  std::uint64_t round;
  const std::byte* arguments;
  std::byte* shared;
  std::byte* locals;
  std::byte* thread_frames;
  std::byte* gang_frames;
  std::uint32_t* thread_places;
  std::uint32_t* gang_places;
  Exchange* exchanges;
};

/// Runs the threads, or the gangs, from rank `first` up to `end`, which is greater.
///
/// In a kernel that waits, each goes from its place to the next. The result is the place where they all are
/// then, or `mixed`. Otherwise they all run from `place` to their end, in each block from `first_x` up to
/// `end_x`.
using Run = std::uint32_t(Block* block, std::uint32_t first, std::uint32_t end, std::uint32_t first_x,
                          std::uint32_t end_x, std::uint32_t place);

struct KernelRecord {
  /// Copies a launch's arguments to where `Block::arguments` will point.
  void (*gather)(std::byte* arguments, void** parameters);
  Run* run_threads;
  /// May be null.
  Run* run_gangs;
  /// Null if the kernel never waits.
  const Place* places;
  /// A power of two, at most `warp_size`; exactly that if the kernel has gangs and warp operations.
  std::uint32_t gang_size;
  std::uint32_t max_threads;
  /// From `__cluster_dims__`, or zeros.
  std::array<std::uint32_t, 3> cluster;
  /// Dynamic shared memory follows these bytes.
  std::uint32_t static_shared;
  std::uint32_t arguments_bytes;
  /// For each thread.
  std::uint32_t locals_bytes;
  std::uint32_t thread_frame_bytes;
  /// For each gang.
  std::uint32_t gang_frame_bytes;
  /// Whether it runs by rounds or has places of the kind `Wait::turn`, and so gains if adjacent blocks run
  /// together.
  std::uint32_t takes_turns;
  /// Whether a gang may have threads of several rows.
  std::uint32_t gangs_span_rows;

  bool has_gangs_for(const std::array<std::uint32_t, 3>& extent) const {
    const std::uint32_t count = gangs_span_rows != 0 ? extent[0] * extent[1] * extent[2] : extent[0];
    return run_gangs != nullptr && (count & (gang_size - 1)) == 0;
  }
};

/// The KernelRecord.
inline constexpr const char* kernel_symbol = "hone.kernel.1";

/// A constant that a source may define: a power of two that is likely to divide the width of its blocks.
inline constexpr const char* row_multiple_symbol = "__hone_row_multiple";

/// `void (const char* message)`, which the device supplies: it ends the launch and does not return.
inline constexpr const char* fail_symbol = "__hone_fail";

/// An H100's limit.
inline constexpr std::uint32_t max_shared_bytes = 227 * 1024;
/// The most that a variable or an argument can ask for.
inline constexpr std::uint32_t max_alignment = 1024;
/// A gang with idle lanes may read this far past either end of shared memory, and write the same bytes back.
inline constexpr std::uint32_t shared_margin = warp_size * 8;
inline constexpr std::uint32_t max_block_threads = 1024;
inline constexpr std::uint32_t max_cluster_blocks = 16;

}  // namespace hone::backend::cpu
