#pragma once

#include <hone/export.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace hone {

/// Where memory lives and kernels run.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };
  Kind kind = Kind::cpu;
  std::uint8_t index = 0;

  static constexpr Device cpu() { return {}; }
  /// A GPU, by its CUDA ordinal. Throws DeviceError unless that is from 0 to 255.
  HONE_API static Device cuda(int ordinal = 0);
  /// Reads "cpu", "cuda" or "cuda:N". Throws DeviceError.
  HONE_API static Device parse(std::string_view text);

  constexpr bool is_cuda() const { return kind == Kind::cuda; }
  bool operator==(const Device&) const = default;
};

/// "cpu" or "cuda:N".
HONE_API std::string to_string(Device device);

/// The extent of a grid or a block.
struct Dim3 {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;

  bool operator==(const Dim3&) const = default;
};

}  // namespace hone
