// Makes tensors of the raw pointers whose size an `extent` tells.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/binding/placement.h"
#include "frontend/specialize/specialization.h"

namespace hone::detail {

/// The largest allocation that stands in for a raw pointer's size. Each tuning and each check copies all of
/// it, however little the kernel reaches.
inline constexpr std::uint64_t max_allocation_bytes = std::uint64_t{256} << 20;

/// Whether it is a raw pointer that is not null, and that no `extent` has made a tensor.
inline bool is_unsized(const ArgumentData& argument) {
  // An op's trials pass an empty tensor as a pointer to no bytes.
  return argument.type.kind == ArgumentKind::pointer && argument.bits != 0 &&
         argument.footprint.begin != argument.footprint.end;
}

class RawPointers {
 public:
  /// It uses the extents that `scope` and the arguments alone decide.
  explicit RawPointers(const frontend::Scope& scope);

  /// Gives raw pointers the launch's device, and their size where that is known. Where `Count` is known, its
  /// loop unrolls. Throws ArgumentError.
  template <std::size_t Count>
  [[gnu::noinline]] void place(std::span<ArgumentData, Count> arguments, DeviceBits device) const {
    const std::uint32_t* offset = counts_.data();
#pragma GCC unroll 8
    for (ArgumentData& argument : arguments) {
      if (argument.type.kind == ArgumentKind::pointer) {
        const char* count = reinterpret_cast<const char*>(arguments.data()) + *offset;
        if (!place_plainly(argument, *reinterpret_cast<const ArgumentData*>(count), device)) [[unlikely]]
          return place_all(arguments, std::bit_cast<Device>(device));
      }
      ++offset;
    }
  }

 private:
  struct Extent {
    std::size_t position;
    frontend::Expression elements;
    /// What a `void*` argument is taken to point to; opaque if the declaration does not tell.
    DType declared;
  };

  /// A shortcut for the usual pointer: typed, with an argument for its extent, and neither empty nor near
  /// `wide_span`. For any other it returns false, and changes nothing.
  [[gnu::always_inline]] static bool place_plainly(ArgumentData& pointer, const ArgumentData& count,
                                                   DeviceBits device) {
    const std::uint64_t size = count.bits;
    const std::uint64_t bytes = size * pointer.type.item_size;
    if (count.type.kind != ArgumentKind::number || count.type.dtype != DType::i32 ||
        bytes - 1 >= wide_span - 1 || pointer.bits == 0) [[unlikely]]
      return false;
    pointer.type.kind = ArgumentKind::tensor;
    std::memcpy(static_cast<void*>(&pointer.type.device), &device, sizeof device);
    pointer.size = static_cast<std::int64_t>(size);
    // Its footprint has the address and the alignment already.
    pointer.footprint.traits |= bucket_of(pointer.size) * 8 + Footprint::from_extent;
    pointer.footprint.end = pointer.bits + bytes;
    return true;
  }
  void place_all(std::span<ArgumentData> arguments, Device device) const;

  /// For each argument, in bytes from the first: the argument that is its extent, or else itself.
  std::array<std::uint32_t, max_arguments> counts_{};
  const frontend::Definition& definition_;
  /// Those that read other tensors' sizes come last.
  std::vector<Extent> extents_;
};

}  // namespace hone::detail
