// What the compiler puts in an object file, and the device reads from it.
//
// A host with no compiler runs cached binaries of any build of hone, so a change here must also change
// the key of CPU binaries.
#pragma once

#include <cstdint>

namespace hone::backend::cpu {

/// Runs the blocks (x, y, z) for x from `first_x` up to `end_x`, which is greater, one after another.
/// `extents` are the grid's three, then the block's. `shared` is room for one block's shared memory.
using RunBlocks = void(void** parameters, const std::uint32_t* extents, std::uint32_t first_x,
                       std::uint32_t end_x, std::uint32_t y, std::uint32_t z, void* shared);

/// What `Artifact::symbol` names.
struct KernelRecord {
  RunBlocks* run;
  std::uint32_t max_threads;
  /// Dynamic shared memory follows these bytes.
  std::uint32_t static_shared;
};

/// `void (const char* message)`, which the device supplies: it ends the launch and does not return.
inline constexpr const char* fail_symbol = "__hone_fail";

/// An H100's limit.
inline constexpr std::uint32_t max_shared_bytes = 227 * 1024;
/// The most that a __shared__ variable can ask for.
inline constexpr std::uint32_t shared_alignment = 1024;
inline constexpr std::uint32_t max_block_threads = 1024;

}  // namespace hone::backend::cpu
