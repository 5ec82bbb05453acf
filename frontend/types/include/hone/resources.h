#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hone {

/// How fully a launch uses a GPU's processors.
struct Occupancy {
  /// That one processor runs at once, by the driver's count.
  std::uint32_t blocks = 0;
  /// Their warps, over the most that a processor can hold.
  double fraction = 0;
  /// What keeps another block out: any of "registers", "shared memory", "warps" and "blocks". Empty if it is
  /// something else.
  std::vector<std::string> limits;
  /// The grid's blocks, over those that the whole GPU runs at once.
  double waves = 0;

  bool operator==(const Occupancy&) const = default;
};

/// What one launch of a compiled kernel takes of its device. On the CPU, the optional members are empty.
struct Resources {
  /// In a block.
  std::uint32_t threads = 0;
  /// Bytes for each block.
  std::uint32_t static_shared = 0;
  std::uint32_t dynamic_shared = 0;
  /// For each thread.
  std::optional<std::uint32_t> registers;
  /// Bytes of each thread's stack, which holds its spills and the arrays that it indexes at run time.
  std::optional<std::uint32_t> local;
  /// Bytes that the kernel's spill instructions move if each runs once, as `ptxas -v` counts them. Before
  /// CUDA 12.6, they are known only for a kernel without a stack.
  std::optional<std::uint32_t> spill_stores;
  std::optional<std::uint32_t> spill_loads;
  std::optional<Occupancy> occupancy;

  bool operator==(const Resources&) const = default;
};

/// The bytes that a launch moves if it touches each element of its tensors once. A byte that several elements
/// or tensors share counts once as read, and once as written.
struct Traffic {
  /// Of all tensors but those declared `output`.
  std::uint64_t read = 0;
  /// Of all tensors that are neither const nor `readonly`.
  std::uint64_t written = 0;
  /// The names of the tensors that count as both.
  std::vector<std::string> in_place;

  std::uint64_t bytes() const { return read + written; }
};

}  // namespace hone
